import csv
import io

from click.testing import CliRunner

from fsgui.__main__ import cli


def test_a_scan_with_boxes_has_a_row_for_each_image_and_exports_each_object(slides):
    session, table = slides.folder / "job.fsgui", slides.folder / "objects.csv"
    boxes = ["--boxes", slides.coco(labelled=3), "--unlabelled", "thing"]
    scan = CliRunner().invoke(cli, list(map(str, ["scan", slides.images, "--session", session, *boxes])))
    rows = list(csv.DictReader(io.StringIO(scan.stdout)))
    assert [row["status"] == "confirmed" for row in rows] == [True, True, True, False]
    assert "Added 16 objects in 4 images; labels: 12 confirmed." in scan.stderr
    CliRunner().invoke(cli, ["export", str(session), str(table), "--format", "objects"])
    assert len(table.read_text("utf-8-sig").splitlines()) == 17
