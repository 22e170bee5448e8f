"""From a picture in any mode to the colours that a screen shows: transparency and colour profiles."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_NEARLY_WHITE = 240
_GLANCE = (8, 8)
_PROFILED_MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_UNSEEN_CHANGE = 3
"""The many profiles that call themselves sRGB differ from each other by up to this many levels."""


def flattened(image: Image.Image, background: str = "white") -> Image.Image:
    """In RGB, with what is transparent laid on the background."""
    image.load()
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    flat = Image.new("RGB", image.size, background)
    flat.paste(layer, mask=layer)
    return flat


def visible(image: Image.Image, on_white: Image.Image) -> Image.Image:
    """`on_white`, unless the picture's transparency has left that blank."""
    if not (image.has_transparency_data and _is_blank(on_white)):
        return on_white
    layer = image.convert("RGBA")
    alpha = np.asarray(layer.getchannel("A"))
    if not alpha.any():
        return layer.convert("RGB")
    # Some masks count from 0 to 1.
    layer.putalpha(Image.fromarray(alpha * (255 // alpha.max())))
    flat = flattened(layer)
    return flattened(layer, "black") if _is_blank(flat) else flat


def _is_blank(image: Image.Image) -> bool:
    """Whether the picture is nearly white all over. A few pixels are tried first, which is mostly enough."""
    glance = image.resize(_GLANCE, Image.Resampling.NEAREST)
    return all(np.asarray(each).min() >= _NEARLY_WHITE for each in (glance, image))


def profile_of(header: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """What takes the file's colours to sRGB, unless they are in it already or its profile is damaged."""
    profile = header.info.get("icc_profile")
    return _transform(profile) if isinstance(profile, bytes) else None


def in_srgb(image: Image.Image, stored_mode: str, header: Image.Image) -> Image.Image:
    """In RGB, with the file's profile applied if it is one for pictures of the mode that the file stores."""
    transform = profile_of(header)
    if transform is None or transform.input_mode != _colour_model(stored_mode):
        return image if image.mode == "RGB" else image.convert("RGB")
    return transform.apply(image.convert(transform.input_mode))


def _colour_model(mode: str) -> str:
    if mode in ("CMYK", "LAB"):
        return mode
    return "L" if Image.getmodebase(mode) == "L" else "RGB"


@lru_cache(16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _PROFILED_MODES[source.profile.xcolor_space]
        # Without its cache of the last pixel, a transform can be shared by threads.
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, KeyError, ValueError, ImageCms.PyCMSError):
        return None
    cube = np.mgrid[:256:51, :256:51, :256:51].astype(np.uint8).T.reshape(1, -1, 3)
    probe = Image.fromarray(cube).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > _UNSEEN_CHANGE else None
