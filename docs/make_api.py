"""Writes api.md from the docstrings of what is public.

python docs/make_api.py
"""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

PAGE = Path(__file__).with_name("api.md")

_INTRO = """\
# API reference

What this page lists is public: it keeps working, or the changelog gives the upgrade step. Everything \
else in `fsosr` and `fsgui` may change. [Python](python.md) has examples. `python docs/make_api.py` \
makes this page from the docstrings.

An *item* is an image or an object. `PathName` is a string or a path. `Items` is one path, or several \
paths or ids. `Names` is one class name, or one for each item. `Ints` and `Floats` are NumPy arrays, and \
`NO_CLASS` is −1. `OnProgress` is a function that takes a `Progress`, and `fsosr.progress.silent` is one \
that does nothing. A `Job` is called with such a function, and returns its result."""

_GROUP = "session.operations."
# Each heading has its class below `fsosr`, and its public members. "*" stands for all of them.
PUBLIC = {
    "Session": (
        "session.session:Session",
        "open close save_copy add_examples add_support add_names scan import_boxes add_card relink "
        "use_backbone "
        "confirm accept accept_above reject unlabel import_labels share undo redo settle results search "
        "next_to_review unknown_groups oddest unlike_batch doubtful duplicates report survey adapt hold "
        "export "
        "snapshot paths",
    ),
    "session.classes": (
        f"{_GROUP}classes:Classes",
        "names add rename describe recolour mark_people merge delete",
    ),
    "session.events": (f"{_GROUP}events:Events", "set_gap confirm"),
    "session.insight": (f"{_GROUP}explanations:Explanations", "explain heat portraits graph map kept_map"),
    "session.labelling": (f"{_GROUP}labelling:Labelling", "vouch set_fields"),
    "session.library": (f"{_GROUP}library:Library", "set_region remove left_out"),
    "session.objects": (f"{_GROUP}objects:Objects", "*"),
    "session.retraining": (f"{_GROUP}retraining:Retraining", "adopt roll_back"),
    "session.settings": (f"{_GROUP}settings:Settings", "job set_job use_method set_threshold freeze"),
    "session.spot_check": (f"{_GROUP}spot_check:SpotCheck", "*"),
    "session.stations": (f"{_GROUP}stations:Stations", "deployments set read rename"),
    "session.subjects": (f"{_GROUP}subjects:Subjects", "*"),
    "Result": ("results:Result", "*"),
    "Status": ("labels:Status", "*"),
    "Rank": ("labels:Rank", "*"),
    "Origin": ("results:Origin", "*"),
    "Snapshot": (
        "session.snapshot:Snapshot",
        "ids label best confidence unknown classes threshold automatic_threshold method backbone frozen",
    ),
    "JobState": ("jobs:JobState", "*"),
    "ScanReport": ("session.reports:ScanReport", "*"),
    "CardReport": ("session.reports:CardReport", "*"),
    "Deployment": ("scenes.stations:Deployment", "*"),
    "Survey": ("survey.summary:Survey", "basis warnings species rates activity confirmed history"),
    "Table": ("survey.summary:Table", "title headings rows"),
    "ExportReport": ("exchange.export.manifest:ExportReport", "written left_out destination notes"),
    "SpotCheckReport": (
        "evaluation.quality.spot_check:SpotCheckReport",
        "population pending overall accepted by_class missed strangers errors left stale",
    ),
    "QualityReport": ("evaluation.quality.report:QualityReport", "rests_on warnings figures"),
    "Explanation": ("session.explaining.values:Explanation", "*"),
    "MapLayout": ("session.explaining.values:MapLayout", "ids points"),
    "Portrait": ("session.explaining.values:Portrait", "typical least"),
    "Progress": ("progress:Progress", "stage done total"),
    "UserError": ("errors:UserError", ""),
    "Cancelled": ("errors:Cancelled", ""),
}


def page() -> str:
    parts = [_INTRO]
    for heading, (location, wanted) in PUBLIC.items():
        [definition] = ast.parse(inspect.getsource(resolve_name(f"fsosr.{location}"))).body
        assert isinstance(definition, ast.ClassDef)
        members = dict(_members(definition))
        names = members if wanted == "*" else wanted.split()
        parts += [f"## {heading}", _docstring(definition), "\n".join(members[name] for name in names)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _members(definition: ast.ClassDef) -> Iterator[tuple[str, str]]:
    """The name and the list entry of each method and field. A field's docstring is the text after it."""
    for node, after in zip(definition.body, [*definition.body[1:], None], strict=True):
        note = str(ast.literal_eval(after.value)) if isinstance(after, ast.Expr) else ""
        match node:
            case ast.FunctionDef(name=name):
                code, note = _signature(node), _docstring(node)
            case ast.AnnAssign(target=ast.Name(id=name)):
                code = f"{name}: {ast.unparse(node.annotation)}"
            case ast.Assign(targets=[ast.Name(id=name)]):
                code = ast.unparse(node)
            case _:
                continue
        if not name.startswith("_"):
            yield name, f"- `{code}`" + (f"<br>{note}" if note else "")


def _signature(function: ast.FunctionDef) -> str:
    # A caller never sees the steps of an operation, only their result.
    result = re.sub(r"^Steps\[(.*)\]$", r"\1", ast.unparse(function.returns or ast.Constant(None)))
    if "property" in map(ast.unparse, function.decorator_list):
        return f"{function.name}: {result}"
    arguments = re.sub(r"^(self|cls)(, )?", "", ast.unparse(function.args)).replace("=", " = ")
    return f"{function.name}({arguments})" + (f" -> {result}" if result != "None" else "")


def _docstring(node: ast.ClassDef | ast.FunctionDef) -> str:
    return " ".join((ast.get_docstring(node) or "").split())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
