"""A tiny stand-in for SigLIP, in its checkpoint's form, that knows four colours and their names.

Its blocks add almost nothing, so the image tower gives a picture's mean colour, and the text tower the
colour of the words in a phrase.
"""

import numpy as np
from PIL import Image, ImageDraw
from safetensors.numpy import save_file
from tokenizers import Tokenizer

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220), "yellow": (230, 220, 30)}
_WIDTH, _PATCH, _SIDE, _LENGTH = 64, 8, 4, 12
_WORDS = ["<pad>", "</s>", "<unk>", *COLOURS]


def draw_colours(folder, count=8):
    """Pictures of each colour, whose names give nothing away, as lists of paths by colour."""
    random, paths = np.random.default_rng(0), {name: [] for name in COLOURS}
    folder.mkdir(parents=True)
    for number in range(count * len(COLOURS)):
        name = list(COLOURS)[number % len(COLOURS)]
        picture = Image.new("RGB", (96, 96), tuple(COLOURS[name] + random.integers(-25, 25, 3)))
        left, top = random.integers(0, 70, 2).tolist()
        ImageDraw.Draw(picture).ellipse((left, top, left + 20, top + 20), "grey")
        paths[name].append(folder / f"{number:03}.png")
        picture.save(paths[name][-1])
    return paths


def write_stand_in(folder):
    random = np.random.default_rng(0)

    def layer(name, weight):
        return {f"{name}.weight": weight, f"{name}.bias": random.normal(0, 1e-4, len(weight))}

    def faint(name):
        return layer(name, random.normal(0, 1e-4, (_WIDTH, _WIDTH)))

    def norm(name):
        return layer(name, random.normal(1, 1e-3, _WIDTH))

    def tower(positions, last_norm):
        block = "encoder.layers.0"
        weights = {"embeddings.position_embedding.weight": random.normal(0, 1e-3, (positions, _WIDTH))}
        for name in ("mlp.fc1", "mlp.fc2", *(f"self_attn.{each}_proj" for each in ("q", "k", "v", "out"))):
            weights |= faint(f"{block}.{name}")
        return weights | norm(f"{block}.layer_norm1") | norm(f"{block}.layer_norm2") | norm(last_norm)

    same, colour_axes = np.eye(_WIDTH), np.linalg.qr(random.normal(size=(_WIDTH, 3)))[0]
    image = tower(_SIDE**2, "post_layernorm") | norm("head.layernorm")
    image |= faint("head.mlp.fc1") | faint("head.mlp.fc2") | layer("head.attention.out_proj", same)
    image |= layer("embeddings.patch_embedding", np.tile(colour_axes[..., None, None], (_PATCH, _PATCH)))
    image["head.probe"] = random.normal(size=(1, 1, _WIDTH))
    image["head.attention.in_proj_weight"] = np.vstack([1e-3 * same, 1e-3 * same, same])
    image["head.attention.in_proj_bias"] = random.normal(0, 1e-4, 3 * _WIDTH)

    # Attention hands the mean of the words to the last place. A head that mostly gives one fixed vector
    # keeps the cosines as small as the real network's.
    text = tower(_LENGTH, "final_layer_norm") | layer("head", same)
    text["head.bias"] = 70 * (same - colour_axes @ colour_axes.T)[0]
    text |= layer("encoder.layers.0.self_attn.v_proj", same)
    text |= layer("encoder.layers.0.self_attn.out_proj", same)
    text["embeddings.position_embedding.weight"] *= 1e-3
    meanings = (np.array(list(COLOURS.values())) / 127.5 - 1) @ colour_axes.T
    text["embeddings.token_embedding.weight"] = np.vstack([np.zeros((3, _WIDTH)), meanings])

    weights = {f"vision_model.{name}": value for name, value in image.items()}
    weights |= {f"text_model.{name}": value for name, value in text.items()}
    folder.mkdir(exist_ok=True)
    save_file(
        {name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors"
    )
    _tokenizer().save(str(folder / "tokenizer.json"))
    return folder


def _tokenizer():
    from tokenizers import models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({word: id_ for id_, word in enumerate(_WORDS)}, "<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    return tokenizer
