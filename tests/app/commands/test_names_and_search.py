"""`fsgui scan --names` and `fsgui search`."""

import pytest

from tests.app.commands.test_commands import fsgui, rows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_of_names_labels_a_folder_that_can_then_be_searched(colours, tmp_path, encoding):
    names, session = tmp_path / "names.txt", tmp_path / "job.fsgui"
    names.write_text("red\r\n\r\n grøn : green \r\nK2\tblue\r\ntype_B7\r\n", encoding, newline="")
    outcome = fsgui("scan", tmp_path / "colours", "--names", names, "--session", session)
    best = {
        colour: {rows(outcome)[path.name]["best_class"] for path in colours[colour]} for colour in colours
    }
    assert [best["red"], best["green"], best["blue"]] == [{"red"}, {"grøn"}, {"K2"}]
    assert "nothing of “type_B7”" in outcome.stderr
    found = fsgui("search", session, "all yellow", "--count", 8).stdout.splitlines()
    assert sorted(found) == list(map(str, colours["yellow"]))


@pytest.mark.parametrize(("text", "message"), [("\n", "no names"), ("red\n: a fox", "Line 2")])
def test_a_bad_list_is_refused(colours, tmp_path, text, message):
    (names := tmp_path / "names.txt").write_text(text)
    assert message in fsgui("scan", tmp_path / "colours", "--names", names, code=1).stderr
