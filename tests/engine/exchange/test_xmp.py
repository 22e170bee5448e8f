import json
import os
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import ExifTags, Image

from fsosr.errors import UserError
from fsosr.exchange.export import export
from fsosr.results import Status

USERS_SIDECAR = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>holiday</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def keywords(sidecar):
    return [item.text for item in ElementTree.parse(sidecar).findall(".//{*}subject//{*}li")]


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_exiftool_reads_each_label_and_the_users_own_fields(album, tmp_path):
    album.add("a.jpg", "<b>été</b>|x")
    album.add("a.png", "robin")
    album.add("site/b.jpg", "wren")
    (album.root / "site/b.xmp").write_text(USERS_SIDECAR)
    album.export(tmp_path / "out", "xmp")

    fields = ["-Subject", "-HierarchicalSubject", "-TagsList", "-Rating", "-Warning"]
    output = subprocess.check_output(["exiftool", "-json", "-recurse", *fields, "."], cwd=tmp_path / "out")

    assert {row.pop("SourceFile"): list(row.values()) for row in json.loads(output)} == {
        "./a.jpg.xmp": ["<b>été</b>|x", "fsgui|<b>été</b>_x", "fsgui/<b>été<_b>|x"],
        "./a.png.xmp": ["robin", "fsgui|robin", "fsgui/robin"],
        "./site/b.jpg.xmp": [["holiday", "wren"], ["holiday", "fsgui|wren"], ["holiday", "fsgui/wren"], 5],
    }


def test_in_the_scanned_folder_sidecars_join_their_images_and_replace_nothing(album, tmp_path, files_in):
    album.add("site/new.jpg")
    album.add("edited.jpg")
    album.add("example.jpg", root=tmp_path / "support")
    (album.root / "edited.jpg.xmp").write_text(USERS_SIDECAR)
    before = files_in(tmp_path)

    report = album.export(album.root, "xmp")

    assert report.left_out == {"with a sidecar that may hold edits": 1, "not in this folder": 1}
    after = files_in(tmp_path)
    assert after.pop(album.root / "site/new.jpg.xmp")
    assert after == before


def test_a_second_export_corrects_its_own_sidecars_and_keeps_the_users_keywords(album):
    first = album.add("a.jpg", "robin")
    (album.root / "a.xmp").write_text(USERS_SIDECAR)
    album.export(album.root, "xmp")
    album.results = [replace(first, label="wren")]
    album.export(album.root, "xmp")
    assert keywords(album.root / "a.jpg.xmp") == ["holiday", "wren"]
    assert b"robin" not in (album.root / "a.jpg.xmp").read_bytes()


def test_a_new_sidecar_starts_from_the_files_own_keywords_and_rating(album):
    exif = Image.Exif()
    exif[ExifTags.Base.Rating], exif[ExifTags.Base.XPKeywords] = 3, "snow".encode("utf-16-le")
    album.add("a.jpg", "robin")
    album.add("b.jpg", "wren")
    album.export(album.root, "xmp")
    Image.new("RGB", (8, 8)).save(album.root / "a.jpg", xmp=USERS_SIDECAR.encode(), exif=exif)
    Image.new("RGB", (8, 8)).save(album.root / "b.jpg", exif=exif)

    album.export(album.root, "xmp")

    first, second = album.root / "a.jpg.xmp", album.root / "b.jpg.xmp"
    assert (keywords(first), keywords(second)) == (["holiday", "snow", "robin"], ["snow", "wren"])
    assert ('Rating="5"' in first.read_text(), "Rating>3<" in first.read_text()) == (True, False)
    assert "Rating>3<" in second.read_text()


@pytest.mark.parametrize("destination", ["photos", "tree"])
@pytest.mark.parametrize("coarse_clock", [False, True])
def test_a_second_export_takes_back_labels_that_no_longer_hold(album, tmp_path, destination, coarse_clock):
    out = tmp_path / destination
    undone, rejected, moved, kept = (album.add(f"{name}.jpg", "robin") for name in "abcd")
    (album.root / "b.xmp").write_text(USERS_SIDECAR)
    album.export(out, "xmp")
    for sidecar in out.glob("*.jpg.xmp") if coarse_clock else ():
        os.utime(sidecar, (1_700_000_000, 1_700_000_000))
    album.results = [
        replace(undone, status=Status.SUGGESTED),
        replace(rejected, status=Status.REJECTED, label=""),
        replace(moved, label="wren"),
        kept,
    ]

    report = album.export(out, "xmp", selected=[])

    assert [path.name for path in out.glob("*.jpg.xmp")] == ["d.jpg.xmp"]
    assert (album.root / "b.xmp").read_text() == USERS_SIDECAR
    assert "out of 3 sidecars" in str(report)


def test_taking_a_label_back_loses_nothing_of_the_users(album):
    results = [album.add(f"{name}.jpg", "robin") for name in "ab"]
    (album.root / "a.xmp").write_text(USERS_SIDECAR)
    album.export(album.root, "xmp")
    (album.root / "a.xmp").unlink()
    edited = album.root / "b.jpg.xmp"
    edited.write_text(text := edited.read_text().replace("rdf:about", 'rating="4" rdf:about'))
    album.results = [replace(result, status=Status.UNKNOWN, label="") for result in results]

    report = album.export(album.root, "xmp")

    assert keywords(album.root / "a.jpg.xmp") == ["holiday"]
    assert "robin" not in (album.root / "a.jpg.xmp").read_text()
    assert edited.read_text() == text
    assert "such as b.jpg.xmp" in str(report)


def test_namesakes_in_two_roots_get_a_sidecar_each(album, tmp_path):
    album.add("1.jpg", "robin", root=tmp_path / "a/DCIM")
    album.add("1.jpg", "wren", root=tmp_path / "b/DCIM")
    album.export(tmp_path / "out", "xmp")
    assert keywords(tmp_path / "out/DCIM/1.jpg.xmp") == ["robin"]
    assert keywords(tmp_path / "out/DCIM_2/1.jpg.xmp") == ["wren"]


def test_a_damaged_sidecar_is_counted_and_not_shadowed(album):
    album.add("a.jpg")
    (album.root / "a.xmp").write_text(USERS_SIDECAR[:200])
    assert album.export(album.root, "xmp").left_out == {"with a damaged sidecar": 1}
    assert not (album.root / "a.jpg.xmp").exists()


@pytest.mark.usefixtures("needs_links")
def test_a_link_in_the_destination_is_not_followed(album, tmp_path):
    album.add("site/a.jpg")
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/site").symlink_to(tmp_path / "elsewhere")
    assert not album.export(tmp_path / "out", "xmp").written
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_sidecar_that_is_saved_during_the_export_is_kept(album):
    album.add("a.jpg")
    sidecar = album.root / "a.jpg.xmp"

    def save_at_the_end(progress):
        if (progress.stage, progress.done) == ("Writing sidecars", 1):
            sidecar.write_text(USERS_SIDECAR)

    with pytest.raises(UserError, match="Another program"):
        export(album.request(album.root, "xmp"), save_at_the_end)
    assert sidecar.read_text() == USERS_SIDECAR
