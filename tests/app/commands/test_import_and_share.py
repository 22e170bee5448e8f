"""`fsgui import` and `fsgui share`, as a script would call them."""

from fsosr import Session
from tests.app.commands.test_commands import fsgui


def test_import_says_what_it_chose_and_fails_if_no_row_is_used(job, tmp_path):
    job.start().close()
    table, example = tmp_path / "labels.csv", next(job.support.glob("fir/*"))
    table.write_text(f"photo,first,second\n{example},pine,cedar\nabsent.jpg,pine,cedar\n")
    assert "--label-column" in fsgui("import", job.file, table, code=1).stderr

    said = fsgui("import", job.file, table, "--label-column", "second", code=1).stderr
    assert "Line 3: 'absent.jpg' matches no image" in said
    assert "stays confirmed as 'fir'" in said

    fsgui("import", job.file, table, "--label-column", "first", "--overwrite", "--dry-run")
    said = fsgui("import", job.file, table, "--label-column", "second", "--overwrite").stderr
    assert "Paths come from 'photo', and labels from 'second'.\nNew classes: cedar (1)." in said
    with Session.open(job.file) as session:
        assert session.classes.names() == ["fir", "fish", "flower", "cedar"]


def test_share_takes_the_images_that_fit_every_choice(session, job, tmp_path):
    session.reject(job.of("snail")[:2])
    fsgui("share", job.file, tmp_path / "out", job.photos, "--status", "rejected")
    assert sorted(path.name for path in tmp_path.glob("out/photos/*")) == [
        p.name for p in job.of("snail")[:2]
    ]


def test_share_takes_an_image_for_any_of_its_objects(slides, slide_session, tmp_path):
    slide_session.import_boxes(slides.coco())
    fsgui("share", slide_session.path, tmp_path / "out", slides.path(0), "--class", "fish")
    assert (tmp_path / "out/images/slide0.jpg").exists()
