"""Made-up parts for inspection, some with a stain or a crack."""

import numpy as np
from PIL import Image, ImageDraw

SIDE = 240
SPOT = 0.3, 0.6
"""Where each part in the folder has its flaw."""


def draw_part(path, flaw, place, random):
    grain = random.normal(150, 10, (30, 30, 1)) + np.array([0, 5, 10])
    part = Image.fromarray(grain.astype(np.uint8)).resize((SIDE, SIDE))
    pen, (x, y), size = ImageDraw.Draw(part), np.multiply(place, SIDE), random.uniform(10, 14)
    if flaw == "stain":
        pen.ellipse((x - size, y - size, x + size, y + size), fill=(170, 40, 20))
    elif flaw == "crack":
        pen.line([(x - size, y - size), (x + 4, y - 3), (x - 4, y + 3), (x + size, y + size)], "black", 2)
    path.parent.mkdir(parents=True, exist_ok=True)
    part.save(path, quality=95)
