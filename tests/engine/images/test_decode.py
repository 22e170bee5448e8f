import io
import os
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from fsosr.images.decode import UnreadableImage, open_image, open_source
from fsosr.images.formats import pillow_formats
from fsosr.images.thumbnail import make_thumbnail

PHOTO = Image.fromarray(np.random.default_rng(0).integers(20, 236, (4, 6, 3), np.uint8)).resize((96, 64))
GREY = PHOTO.convert("L")
SHAPE = GREY.point(lambda level: 255 * (level > 128))
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAKEN = datetime(2021, 5, 4, 3, 2, 1)


def encoded(image, format, **options):
    pillow_formats()
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def tiff(samples, **options):
    buffer = io.BytesIO()
    options.setdefault("photometric", "rgb" if samples.shape[-1] in (3, 4) else "minisblack")
    tifffile.imwrite(buffer, samples, **options)
    return buffer.getvalue()


def exif(orientation=1, taken=TAKEN):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
    return tags.tobytes()


def difference(image, expected):
    assert (image.mode, image.size) == ("RGB", expected.size)
    return np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"))).mean()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Saves bytes under a name that says nothing true of them."""
    path = tmp_path_factory.mktemp("decode") / "image.jpg"

    def store(data):
        path.write_bytes(data)
        return path

    return store


def facts_of(path, min_side=None):
    with open_source(path) as source:
        return source.decode(min_side)[1]


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        *[("RGB", format, {}) for format in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "HEIF")],
        *[("RGB", format, {}) for format in ("PPM", "JPEG2000", "TGA", "PCX", "QOI")],
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {"exif": b"Exif\0\0not a TIFF header"}),
        ("CMYK", "JPEG", {}),
        ("CMYK", "TIFF", {"compression": "tiff_lzw"}),
        ("LAB", "TIFF", {}),
        ("RGBA", "PNG", {}),
    ],
)
def test_files_are_read_by_their_content(stored, mode, format, options):
    assert difference(open_image(stored(encoded(PHOTO.convert(mode), format, **options))), PHOTO) < 6


@pytest.mark.parametrize("format", ["GIF", "PNG", "TIFF", "WEBP", "AVIF", "MPO", "HEIF"])
def test_of_many_frames_the_first_is_read(stored, format):
    data = encoded(PHOTO, format, save_all=True, append_images=[ImageOps.invert(PHOTO)])
    assert difference(open_image(stored(data)), PHOTO) < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_metadata_turns_and_dates_the_picture_but_keeps_its_identity(stored, format):
    original = facts_of(stored(encoded(PHOTO, format, exif=exif(taken=datetime(2000, 1, 1)))))
    for orientation in range(1, 9):
        tagged = PHOTO.copy()
        tagged.info["exif"] = exif(orientation)
        upright = ImageOps.exif_transpose(tagged)
        path = stored(encoded(PHOTO, format, exif=exif(orientation)))
        assert difference(open_image(path), upright) < 6
        assert facts_of(path, min_side=8)[:4] == (original.pixel_hash, *upright.size, TAKEN)
        assert not open_image(path).getexif()
    assert facts_of(stored(encoded(ImageOps.mirror(PHOTO), format))).pixel_hash != original.pixel_hash


def test_a_camera_jpeg_with_a_preview_has_the_identity_of_its_picture(stored):
    data = encoded(PHOTO, "MPO", save_all=True, append_images=[GREY], exif=exif(6))
    assert facts_of(stored(data)).pixel_hash == facts_of(stored(encoded(PHOTO, "JPEG"))).pixel_hash


def test_without_the_extra_heic_is_counted_or_named(tmp_path):
    for name in ("a.HEIC", "b.jpg"):
        (tmp_path / name).write_bytes(encoded(PHOTO, "HEIF"))
    script = """
import pathlib, sys
sys.modules["pillow_heif"] = None
from fsosr.images import decode, find
print(find.find_images(pathlib.Path()).left_out)
decode.open_image(pathlib.Path("b.jpg"))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "pillow-heif`': 1}" in run.stdout
    assert "b.jpg cannot be read (HEIC, which needs" in run.stderr


def test_data_after_a_jpeg_is_no_part_of_its_picture(stored):
    data = encoded(PHOTO, "JPEG")
    assert facts_of(stored(data)) == facts_of(stored(data + b"a phone's video clip"))


@pytest.mark.parametrize("picture", [PHOTO, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize(
    "encode",
    [
        pytest.param(lambda levels: tiff(levels * 257), id="16 bits"),
        pytest.param(lambda levels: tiff(levels * 257, byteorder=">", bigtiff=True), id="big-endian"),
        pytest.param(lambda levels: tiff(levels * 16, compression="lzw"), id="12 bits in 16"),
        pytest.param(lambda levels: tiff(levels.astype("i2") * 4), id="10 bits, signed"),
        pytest.param(lambda levels: tiff(levels.astype("u4")), id="8 bits in 32"),
        pytest.param(lambda levels: tiff((levels / 255).astype("f2")), id="half float"),
        pytest.param(lambda levels: tiff(levels.astype("f8")), id="double, to 255"),
        pytest.param(lambda levels: imagecodecs.png_encode(levels * 257), id="16-bit PNG"),
        pytest.param(lambda levels: imagecodecs.png_encode(levels * 16), id="12 bits in a PNG"),
        pytest.param(lambda levels: imagecodecs.jpegxl_encode(levels * 16, lossless=True), id="JPEG XL"),
    ],
)
def test_deep_images_look_like_the_picture(stored, picture, encode):
    assert difference(open_image(stored(encode(np.asarray(picture, "u2")))), picture) < 1


@pytest.mark.parametrize("format", ["PPM", "JPEG2000"])
def test_deep_grey_is_not_clipped_in_the_formats_that_pillow_reads(stored, format):
    data = encoded(Image.fromarray(np.asarray(GREY, "u2") * 16), format)
    assert difference(open_image(stored(data)), GREY) < 1


def test_deep_tiffs_keep_their_layout(stored):
    levels, grey = np.asarray(PHOTO, "u2") * 16, np.asarray(GREY, "u2") * 257
    planar = tiff(np.moveaxis(levels, -1, 0), photometric="rgb", planarconfig="separate")
    assert difference(open_image(stored(planar)), PHOTO) < 1
    assert difference(open_image(stored(tiff(np.stack([grey, ~grey])))), GREY) < 1
    assert difference(open_image(stored(tiff(~grey, photometric="miniswhite"))), GREY) < 1
    xmp = f'<rdf:Description exif:DateTimeOriginal="{TAKEN.isoformat()}"/>'.encode()
    tags = [(ExifTags.Base.Orientation, "H", 1, 8), (ExifTags.Base.XMLPacket, "B", len(xmp), xmp)]
    turned = stored(tiff(levels, datetime="2030:01:01 00:00:00", extratags=tags))
    assert difference(open_image(turned), PHOTO.rotate(90, expand=True)) < 1
    assert facts_of(turned).taken == TAKEN


@settings(max_examples=30)
@given(offset=st.floats(-100, 100), scale=st.floats(1e-6, 1e9))
def test_a_picture_in_any_range_is_visible(stored, offset, scale):
    levels = np.asarray(GREY) / 255
    samples = (levels + offset) * scale
    samples[0, :2] = np.nan, np.inf
    seen = np.asarray(open_image(stored(tiff(samples))).convert("L"))[1:]
    assert np.ptp(seen) >= 30
    assert np.corrcoef(seen.ravel(), levels[1:].ravel())[0, 1] > 0.99


def test_a_hot_pixel_does_not_darken_the_picture(stored):
    picture = GREY.resize((200, 200))
    samples = np.asarray(picture, "u2") * 16
    samples[5, 5] = 65535
    assert difference(open_image(stored(tiff(samples))), picture) < 1


def with_alpha(picture, alpha):
    """The files that can hold it."""
    layer = picture.convert("RGB")
    layer.putalpha(alpha)
    return [
        encoded(layer, "PNG"),
        encoded(layer, "TIFF"),
        encoded(layer, "WEBP", lossless=True, exact=True),
        imagecodecs.png_encode(np.asarray(layer, "u2") * 257),
        imagecodecs.jpegxl_encode(np.asarray(layer), lossless=True),
        tiff(np.asarray(layer, "u2") * 257),
    ]


def test_transparency_is_laid_on_white(stored):
    expected = Image.composite(PHOTO, Image.new("RGB", PHOTO.size, "white"), SHAPE)
    for data in with_alpha(PHOTO, SHAPE):
        assert difference(open_image(stored(data)), expected) == 0


def test_transparency_never_leaves_a_blank_picture(stored):
    for data in with_alpha(PHOTO, 0):
        assert difference(open_image(stored(data)), PHOTO) == 0
    for data in with_alpha(Image.new("L", PHOTO.size, 255), SHAPE):
        assert difference(open_image(stored(data)), SHAPE) == 0
    faint = with_alpha(Image.new("L", PHOTO.size, 0), SHAPE.point(lambda level: level // 255))[0]
    assert difference(open_image(stored(faint)), ImageOps.invert(SHAPE)) == 0


def test_a_png_with_megabytes_of_metadata_is_read(stored):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "history " * 300_000, zip=True)
    assert difference(open_image(stored(encoded(PHOTO, "PNG", pnginfo=text))), PHOTO) == 0


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("min_side", [None, 60])
def test_a_jpeg_is_read_without_its_last_bytes_but_not_without_half(stored, progressive, min_side):
    whole = encoded(PHOTO.resize((384, 256)), "JPEG", progressive=progressive)
    expected, facts = open_image(stored(whole), min_side), facts_of(stored(whole))
    assert difference(open_image(stored(whole[:-2]), min_side), expected) < 0.5
    cut = facts_of(stored(whole[:-2]))
    assert (cut.pixel_hash, bool(cut.note), facts.note) == (facts.pixel_hash, True, "")
    assert difference(open_image(stored(whole[:-200]), min_side), expected) < 3
    with pytest.raises(UnreadableImage, match="much of the file is missing"):
        open_image(stored(whole[: len(whole) // 2]), min_side)


def swapped_profile():
    """sRGB with red and blue exchanged, by exchanging their names in its table of tags."""
    return SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "deep TIFF"])
def test_a_colour_profile_is_applied_and_is_no_part_of_the_identity(stored, format):
    swapped = Image.merge("RGB", PHOTO.split()[::-1])

    def saved(profile):
        if format == "deep TIFF":
            return stored(tiff(np.asarray(swapped, "u2") * 257, iccprofile=profile))
        return stored(encoded(swapped, format, icc_profile=profile))

    assert difference(open_image(saved(swapped_profile())), PHOTO) < 6
    assert facts_of(saved(swapped_profile())).pixel_hash == facts_of(saved(None)).pixel_hash
    untagged = open_image(saved(None))
    for harmless in (SRGB, b"not a profile"):
        assert difference(open_image(saved(harmless)), untagged) == 0


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("size", [(96, 64), (64, 64), (1001, 37)])
def test_jpeg_xl_is_read_and_measured_before_it_is_decoded(stored, monkeypatch, size, container):
    picture = PHOTO.resize(size)
    path = stored(imagecodecs.jpegxl_encode(np.asarray(picture), usecontainer=container, effort=1))
    monkeypatch.setattr("fsosr.images.decode.MAX_PIXELS", size[0] * size[1])
    assert difference(open_image(path), picture) < 6
    monkeypatch.setattr("fsosr.images.decode.MAX_PIXELS", size[0] * size[1] - 1)
    with pytest.raises(UnreadableImage, match="larger than the limit"):
        open_image(path)


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), (">u2", 16)])
@pytest.mark.parametrize(
    "options",
    [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True, "compression": "zlib"}, {}],
    ids=["ImageJ", "one page described", "OME", "tifffile"],
)
def test_a_microscopes_channels_and_planes_make_one_picture(stored, dtype, scale, options):
    channels = np.moveaxis(np.asarray(PHOTO, "u2"), -1, 0) * scale
    film = np.zeros((2, 4, *channels.shape), dtype)
    film[0, 1, :, :30], film[0, 3, :, 30:], film[1] = channels[:, :30], channels[:, 30:], 255
    data = tiff(film, photometric="minisblack", metadata={"axes": "TZCYX"}, **options)
    assert difference(open_image(stored(data)), PHOTO) < 1


def test_every_channel_shows_however_many_there_are(stored):
    channels = np.zeros((9, 16, 9), "u2")
    for number in range(9):
        channels[number, :, number] = 250 * (number + 1)
    seen = np.asarray(open_image(stored(tiff(channels, imagej=True, metadata={"axes": "CYX"}))))
    assert seen.max(axis=(0, 2)).min() > 60


def test_a_bright_field_stack_keeps_its_dark_objects(stored):
    stack = np.full((5, *np.asarray(GREY).shape), 255, "u1")
    stack[2] = GREY
    assert difference(open_image(stored(tiff(stack, imagej=True, metadata={"axes": "ZYX"}))), GREY) == 0


@pytest.mark.parametrize(("dtype", "no_data"), [("f4", -9999), ("f4", -3.4028235e38), ("u2", 65535)])
def test_a_maps_gaps_are_black_and_do_not_set_its_range(stored, dtype, no_data):
    values, expected = np.asarray(GREY, dtype).copy(), np.array(GREY)
    values[:9, :9], expected[:9, :9] = no_data, 0
    data = tiff(values, extratags=[(42113, "s", 0, str(no_data), True)])
    assert difference(open_image(stored(data)), Image.fromarray(expected)) == 0


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), ("u2", 16)])
@pytest.mark.parametrize(
    ("bands", "options"),
    [
        pytest.param(4, {"extrasamples": ["unassalpha"]}, id="infrared tagged as alpha"),
        pytest.param(4, {"extrasamples": ["unspecified"]}, id="infrared"),
        pytest.param(3, {"photometric": "minisblack", "planarconfig": "contig"}, id="3 bands"),
        pytest.param(5, {"photometric": "minisblack", "planarconfig": "contig"}, id="5 bands"),
        pytest.param(3, {"compression": "jpeg2000"}, id="JPEG 2000"),
    ],
)
def test_of_a_tiffs_bands_the_first_three_are_its_colours(stored, dtype, scale, bands, options):
    samples = np.dstack([PHOTO, GREY, GREY]).astype(dtype)[..., :bands] * scale
    assert difference(open_image(stored(tiff(samples, **options))), PHOTO) < 1


def test_pictures_keep_the_hashes_that_saved_sessions_hold(stored):
    """Labels follow these, although most of the files are now shown otherwise than their first frames."""
    levels = (np.arange(4 * 6 * 8).reshape(6, 8, 4) * 37 % 251).astype("u1")
    files = {
        "cc457b12c953a8b60b7f650b6d7e7dd1": encoded(
            Image.fromarray(levels[..., :3]), "PNG", icc_profile=swapped_profile()
        ),
        "8545956857a9ec7c69417fcb5e3bbf75": encoded(Image.fromarray(levels * np.uint8([1, 1, 1, 0])), "PNG"),
        "a8bfae1af0a95bf63002850484b80c2a": tiff(levels, extrasamples=["unassalpha"]),
        "2ec63da6c8fd77327e46e354a9021c5c": tiff(levels.astype("u2") * 16, extrasamples=["unassalpha"]),
        "3a8c5223a9565700fbbda976e2a68ff4": tiff(
            levels[..., :2].T.copy(), imagej=True, metadata={"axes": "CYX"}
        ),
        "62548260718037d5870e9528d06f4b7e": tiff(
            levels[..., 0].astype("f4") - 1, extratags=[(42113, "s", 0, "-1", True)]
        ),
    }
    assert [facts_of(stored(data)).pixel_hash for data in files.values()] == list(files)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b"<html>Not found</html>", "not an image", id="error page"),
        pytest.param(encoded(PHOTO, "EPS"), "not an image", id="PostScript"),
        pytest.param(encoded(PHOTO, "JPEG")[:-400], "damaged", id="cut JPEG"),
        pytest.param(encoded(PHOTO, "PNG")[:-400], "damaged", id="cut PNG"),
        pytest.param(tiff(np.asarray(GREY, "u2"))[:-400], "damaged", id="cut TIFF"),
    ],
)
def test_an_unreadable_file_has_its_cause(stored, data, cause):
    with pytest.raises(UnreadableImage, match=r"image\.jpg") as raised:
        open_image(stored(data))
    assert cause in raised.value.cause


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(UnreadableImage, match="ordinary file"):
        open_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_image_is_reduced_but_not_below_what_is_asked(stored, format):
    path = stored(encoded(PHOTO.resize((900, 600)), format))
    assert 50 <= open_image(path, min_side=50).height <= 100
    assert facts_of(path, min_side=50)[1:3] == (900, 600)


def png_claiming(width, height):
    data = encoded(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_200_megapixel_photo_is_within_the_limit(stored):
    with open_source(stored(png_claiming(16384, 12288))) as source:
        assert len(source.digest()) == 32


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_images_past_the_limit_are_refused_without_the_memory_for_them(tmp_path):
    (tmp_path / "a.png").write_bytes(png_claiming(16000, 16000))
    (tmp_path / "b.png").write_bytes(png_claiming(100_000, 100_000))
    tifffile.imwrite(tmp_path / "c.tif", shape=(16000, 16000), dtype="u2")
    script = """
import pathlib, resource, sys, psutil, tifffile
from fsosr.images.decode import UnreadableImage, open_image
from fsosr.images.formats import pillow_formats
pillow_formats()
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 100_000_000,) * 2)
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        open_image(path)
    except UnreadableImage as error:
        print(error.cause)
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (run.stdout.splitlines(), run.stderr) == (["larger than the limit of 250 megapixels"] * 3, "")


@pytest.mark.parametrize(
    ("size", "expected"), [((160, 160), (160, 160)), ((4000, 2), (160, 1)), ((9, 5), (9, 5))]
)
def test_a_thumbnail_is_small_even_of_noise(size, expected):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8))
    noise.info["comment"] = b"long " * 5000
    thumbnail = make_thumbnail(noise)
    assert len(thumbnail) <= 6000
    assert Image.open(io.BytesIO(thumbnail)).size == expected
