import csv
import io

from click.testing import CliRunner

from fsgui.__main__ import cli
from tests.engine.dishes import Dishes, draw_dish


def test_a_scan_with_boxes_has_a_row_for_each_image_and_exports_each_object(slides):
    session, table = slides.folder / "job.fsgui", slides.folder / "objects.csv"
    boxes = ["--boxes", slides.coco(labelled=3), "--unlabelled", "thing"]
    scan = CliRunner().invoke(cli, list(map(str, ["scan", slides.images, "--session", session, *boxes])))
    rows = list(csv.DictReader(io.StringIO(scan.stdout)))
    assert [row["status"] == "confirmed" for row in rows] == [True, True, True, False]
    assert "Added 16 objects in 4 images; labels: 12 confirmed." in scan.stderr
    CliRunner().invoke(cli, ["export", str(session), str(table), "--format", "objects"])
    assert len(table.read_text("utf-8-sig").splitlines()) == 17


def test_find_proposes_boxes_and_a_frozen_scan_finds_objects_in_new_images(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)))

    dishes = Dishes(tmp_path, count=2).draw()
    result = run("scan", dishes.images, "--boxes", dishes.coco(0), "--find", "--session", dishes.file)
    assert "Proposed 9 objects in 1 image." in result.stderr
    draw_dish(tmp_path / "new" / "dish5.png", 5)
    result = run("scan", tmp_path / "new", "--session", dishes.file, "--frozen")
    assert "9 objects: " in result.stdout
    assert "Proposed 9 objects in 1 image." in result.stderr
