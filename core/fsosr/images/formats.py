"""Which kinds of file are read, and which are knowingly left out."""

from functools import cache
from importlib.util import find_spec

READS_HEIC = find_spec("pillow_heif") is not None
NO_HEIC = "HEIC, which needs `pip install pillow-heif`"

_SUFFIXES = (
    "jpg jpeg jpe jfif jif pjpeg mpo png apng tif tiff btf lsm webp avif bmp gif "
    "jp2 j2k jpf jpx jxl pbm pgm ppm pnm pfm pcx psd qoi tga"
)
_HEIC_SUFFIXES = "heic heif hif"
_LEFT_OUT = {
    "camera RAW, to be exported as JPEG or TIFF first": (
        "3fr arw cr2 cr3 crw dcr dng erf gpr iiq kdc mef mos mrw nef nrw orf pef "
        "raf raw rw2 rwl sr2 srf srw x3f"
    ),
    "video, to be saved as frames first": "3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv",
    "another image format, to be converted first": "czi dcm exr lif nd2 svg",
    NO_HEIC: "" if READS_HEIC else _HEIC_SUFFIXES,
}

IMAGE_SUFFIXES = frozenset(
    f".{suffix}" for suffix in f"{_SUFFIXES} {_HEIC_SUFFIXES if READS_HEIC else ''}".split()
)
LEFT_OUT_REASONS = {
    f".{suffix}": reason for reason, suffixes in _LEFT_OUT.items() for suffix in suffixes.split()
}


@cache
def pillow_formats() -> tuple[str, ...]:
    """The only plugins that Pillow may try. Some of the others start programs, or hold no photographs."""
    built_in = (
        "JPEG",
        "PNG",
        "BMP",
        "GIF",
        "TIFF",
        "WEBP",
        "AVIF",
        "JPEG2000",
        "PPM",
        "PCX",
        "PSD",
        "QOI",
        "TGA",
    )
    if not READS_HEIC:
        return built_in
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return (*built_in, "HEIF")
