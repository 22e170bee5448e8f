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
from PIL import ExifTags, Image, ImageOps

from fsosr.images.decode import UnreadableImage, open_image, open_source
from fsosr.images.formats import pillow_formats
from fsosr.images.thumbnail import make_thumbnail

PHOTO = Image.fromarray(np.random.default_rng(0).integers(20, 236, (4, 6, 3), np.uint8)).resize((96, 64))
GREY = PHOTO.convert("L")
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
        assert facts_of(path, min_side=8) == (original.picture, *upright.size, TAKEN)
        assert not open_image(path).getexif()
    assert facts_of(stored(encoded(ImageOps.mirror(PHOTO), format))).picture != original.picture


def test_a_camera_jpeg_with_a_preview_has_the_identity_of_its_picture(stored):
    data = encoded(PHOTO, "MPO", save_all=True, append_images=[GREY], exif=exif(6))
    assert facts_of(stored(data)).picture == facts_of(stored(encoded(PHOTO, "JPEG"))).picture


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
    ],
)
def test_deep_images_look_like_the_picture(stored, picture, encode):
    assert difference(open_image(stored(encode(np.asarray(picture, "u2")))), picture) < 1


def test_deep_tiffs_keep_their_layout(stored):
    levels, grey = np.asarray(PHOTO, "u2") * 16, np.asarray(GREY, "u2") * 257
    planar = tiff(np.moveaxis(levels, -1, 0), photometric="rgb", planarconfig="separate")
    assert difference(open_image(stored(planar)), PHOTO) < 1
    assert difference(open_image(stored(tiff(np.stack([grey, ~grey])))), GREY) < 1
    assert difference(open_image(stored(tiff(~grey, photometric="miniswhite"))), GREY) < 1
    turned = stored(tiff(levels, datetime=TAKEN, extratags=[(ExifTags.Base.Orientation, "H", 1, 8)]))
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


def test_transparency_shows_one_background(stored):
    clear = PHOTO.copy()
    clear.putalpha(0)
    for data in [
        encoded(clear, "PNG"),
        encoded(clear.convert("LA"), "PNG"),
        encoded(clear, "WEBP", lossless=True, exact=True),
        encoded(Image.new("P", PHOTO.size, 3), "GIF", transparency=3, optimize=False),
        imagecodecs.png_encode(np.asarray(clear, "u2") * 257),
        tiff(np.asarray(clear, "u2") * 257),
    ]:
        assert difference(open_image(stored(data)), Image.new("RGB", PHOTO.size, "white")) == 0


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
from fsosr.images.decode import UnreadableImage, open_image, pillow_formats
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
