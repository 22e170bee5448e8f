"""When a picture was taken and with what, from EXIF and from trail cameras' own notes."""

import io
import struct
from datetime import datetime

import pytest
from PIL import ExifTags, Image

from fsosr.images.capture import capture_of, time_in_name

Tag = ExifTags.Base
TAKEN = datetime(2021, 4, 11, 20, 43, 9)


def capture(main=None, comment=b"", **tags):
    exif = Image.Exif()
    exif.update(main or {})
    exif[ExifTags.IFD.Exif] = {Tag[name]: value for name, value in tags.items()}
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif, comment=comment)
    return capture_of(Image.open(file))


def note(parts):
    data = bytearray(200)
    for offset, part in parts.items():
        data[offset : offset + len(part)] = part
    return bytes(data)


WORDS, BYTES = struct.pack("<6H", 9, 43, 20, 4, 11, 2021), struct.pack("<5BH", 9, 43, 20, 11, 4, 2021)
HYPERFIRE = note({0: b"\x01\xf1", 22: WORDS, 42: "H5".encode("utf-16-le")})


@pytest.mark.parametrize(("digits", "microseconds"), [("5", 500_000), ("042", 42_000), ("  ", 0), ("-1", 0)])
def test_the_time_has_its_fraction_of_a_second(digits, microseconds):
    found = capture(DateTimeOriginal="2021:04:11 20:43:09", SubsecTimeOriginal=digits)
    assert found.taken == TAKEN.replace(microsecond=microseconds)


def test_a_clock_that_was_never_set_gives_no_time():
    assert capture(DateTimeOriginal="0000:00:00 00:00:00") == (None, "")


@pytest.mark.parametrize(
    "written",
    [
        "2021-04-11 20:43:09",
        "2021/4/11 20:43:09",
        "2021.04.11 20.43.09",
        "2021-04-11T20:43:09+02:00",
        "2021:04:11 08:43:09 PM",
        "2021:04:11 20:43:09\0\0",
    ],
)
def test_a_time_is_read_in_every_usual_spelling(written):
    assert capture(DateTimeOriginal=written).taken == TAKEN
    assert capture(DateTimeOriginal="2021:04:11 20:43").taken == TAKEN.replace(second=0)


def test_the_time_of_an_edit_is_no_capture_time():
    assert capture({Tag.DateTime: "2030:01:01 00:00:00"}).taken is None


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG_20210411_204309.jpg", TAKEN),
        ("PXL_20210411_204309000.jpg", TAKEN),
        ("river__2021-04-11__20-43-09(1).JPG", TAKEN),
        ("012345678901234-28-4-04112021204309-SYFW00001.jpg", TAKEN),
        ("120210411204309.jpg", None),
        ("20211411_204309.jpg", None),
        ("2021-04-11.jpg", None),
    ],
)
def test_a_files_name_gives_a_time_only_if_it_spells_one_out(name, taken):
    assert time_in_name(name) == taken


def test_the_device_names_its_maker_once():
    found = capture({Tag.Make: "Canon\0\0", Tag.Model: "Canon EOS  R5 "}, BodySerialNumber="17")
    assert found.device == "Canon EOS R5 17"


@pytest.mark.parametrize(
    "written",
    [
        {"MakerNote": HYPERFIRE},
        {"MakerNote": note({0: b"RECONYXH2", 62: WORDS, 126: "H5".encode("utf-16-le")})},
        {"MakerNote": note({0: b"RECONYXUF", 59: BYTES, 75: b"H5"})},
        {"MakerNote": note({0: b"RECONYXMF", 78: WORDS, 140: "H5".encode("utf-16-le")})},
        {"MakerNote": HYPERFIRE[:22] + struct.pack(">6H", 9, 43, 20, 4, 11, 2021) + HYPERFIRE[34:]},
        {"comment": b"Trg: M 3/10\rDat: 2021-04-11 08:43:09 PM\rTmp: 21 C\rSN:  H5\r"},
    ],
)
def test_a_trail_camera_may_keep_time_and_serial_number_in_its_own_note(written):
    assert capture({Tag.DateTime: "2030:01:01 00:00:00"}, **written) == (TAKEN, "Reconyx H5")


def test_a_mended_clock_outranks_the_note_and_a_cut_note_is_no_fault():
    assert capture(DateTimeOriginal="2022:01:01 00:00:00", MakerNote=HYPERFIRE).taken == datetime(2022, 1, 1)
    assert capture(MakerNote=HYPERFIRE[:25]) == (None, "")
