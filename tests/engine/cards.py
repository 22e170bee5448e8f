"""A made-up trail camera's card: bursts in which one of the demo's drawings crosses a fixed view."""

from datetime import datetime, timedelta

import av
import numpy as np
from PIL import ExifTags, Image

VISITS = ("fir", "fish", None, "fish", None, "fir")
"""What each event shows. They are twelve hours apart."""
FRAMES = 3
START = datetime(2024, 5, 1, 6)


def draw_card(folder, subjects):
    """`subjects` has some image files of each kind."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    ground = random.integers(60, 160, (18, 24, 3), np.uint8)
    for number in range(FRAMES * len(VISITS)):
        visit, place = divmod(number, FRAMES)
        noisy = ground + random.integers(0, 3, ground.shape, np.uint8)
        frame = Image.fromarray(noisy).resize((320, 240))
        if kind := VISITS[visit]:
            frame.paste(Image.open(subjects[kind][visit]).resize((90, 90)), (10 + 100 * place, 100))
        taken = START + timedelta(hours=12 * visit, seconds=place / 2)
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {
            ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
            ExifTags.Base.SubsecTimeOriginal: f"{taken:%f}",
        }
        frame.save(folder / f"IMG_{number:04}.JPG", exif=exif)


def write_clip(path, subject=None, taken=None, codec="mpeg4", key_frames=5, seed=0, rotation=0):
    """Four seconds of a fixed view. The subject, an image file, crosses it during the third."""
    ground = Image.fromarray(np.random.default_rng(seed).integers(60, 160, (18, 24, 3), np.uint8))
    with av.open(path, "w") as clip:
        if taken:
            clip.metadata["date" if path.suffix.lower() == ".avi" else "creation_time"] = (
                f"{taken.isoformat()}Z"
            )
        video = clip.add_stream(codec, 10, width=320, height=240, gop_size=key_frames, bit_rate=2_000_000)
        video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        video.set_display_rotation(rotation)
        for number in range(40):
            frame = ground.resize((320, 240))
            if subject and 20 <= number < 30:
                frame.paste(Image.open(subject).resize((90, 90)), (20 * (number - 19), 100))
            clip.mux(video.encode(av.VideoFrame.from_image(frame)))
        clip.mux(video.encode())
    return path
