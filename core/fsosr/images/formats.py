"""Which kinds of file are read, and which are knowingly left out."""

from functools import cache
from importlib.util import find_spec

READS_HEIC = find_spec("pillow_heif") is not None
NO_HEIC = "HEIC, which needs `pip install pillow-heif`"
# A standalone folder is built without the decoder, whose wheels are under the GPL.
READS_CLIPS = find_spec("av") is not None
NO_CLIPS = "video, which needs `pip install av`"

_SUFFIXES = (
    "jpg jpeg jpe jfif jif pjpeg mpo png apng tif tiff btf lsm webp avif bmp gif "
    "jp2 j2k jpf jpx jxl pbm pgm ppm pnm pfm pcx psd qoi tga"
)
_HEIC_SUFFIXES = "heic heif hif"
_CLIP_SUFFIXES = "mp4 m4v mov avi"
_QUICKTIME_ATOMS = b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot"
_STILL_BRANDS = b"avi", b"hei", b"hev", b"mif", b"msf", b"crx"
"""AVIF, HEIC and Canon's RAW use the container of MP4 too."""
_LEFT_OUT = {
    "camera RAW, to be exported as JPEG or TIFF first": (
        "3fr arw cr2 cr3 crw dcr dng erf gpr iiq kdc mef mos mrw nef nrw orf pef "
        "raf raw rw2 rwl sr2 srf srw x3f"
    ),
    "video, to be converted to MP4 first": "3gp asf flv m2ts mkv mpeg mpg mts webm wmv",
    NO_CLIPS: "" if READS_CLIPS else _CLIP_SUFFIXES,
    "another image format, to be converted first": "czi dcm exr lif nd2 svg",
    NO_HEIC: "" if READS_HEIC else _HEIC_SUFFIXES,
}

IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in f"{_SUFFIXES} {_HEIC_SUFFIXES * READS_HEIC} {_CLIP_SUFFIXES * READS_CLIPS}".split()
)
LEFT_OUT_REASONS = {
    f".{suffix}": reason for reason, suffixes in _LEFT_OUT.items() for suffix in suffixes.split()
}


def is_clip(head: bytes) -> bool:
    """Whether a file that starts with these bytes is an AVI, an MP4 or a QuickTime movie."""
    is_avi = head.startswith(b"RIFF") and head[8:12] == b"AVI "
    return is_avi or (head[4:8] in _QUICKTIME_ATOMS and not head[8:].startswith(_STILL_BRANDS))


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
