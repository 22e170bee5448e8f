import pytest

from fsgui.window.panels.inspector.fields import field_value


@pytest.mark.parametrize(
    ("typed", "value"),
    [(" 3 ", 3), ("-2.5", -2.5), ("007", "007"), ("1.10", "1.10"), ("nan", "nan"), ("²", "²")],
)
def test_a_field_is_a_number_only_if_nothing_is_lost(typed, value):
    assert field_value(typed) == value


def test_a_field_goes_to_the_image_that_it_was_typed_for_and_is_undone(user):
    first, second = user.listed[:2]
    user.click(first)
    lines = user.space.inspector.fields.lines
    lines["note"].setFocus()
    user.type("2 legs")
    user.state.selection.set([second])
    assert lines["note"].text() == ""
    user.push("Add a field")
    user.type("count")
    user.press("Return")
    user.type("3")
    user.press("Return")
    user.settle()
    assert user.state.snapshot.fields == {first: {"note": "2 legs"}, second: {"count": 3}}
    assert len(user.having("confirmed")) == 9
    assert user.grid.hasFocus()
    user.press("Ctrl+Z")
    user.until(lambda: lines["count"].text() == "")


def test_a_table_of_fields_alone_can_be_imported(user, tmp_path):
    image = user.listed[0]
    (table := tmp_path / "notes.csv").write_text(f"path,label,field.note\n{user.name(image)},,blurred\n")
    user.will_pick(table)
    user.menu("Import labels")
    user.settle()
    user.push("Import")
    user.settle()
    assert user.state.snapshot.fields == {image: {"note": "blurred"}}
