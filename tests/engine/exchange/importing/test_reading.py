"""However a table is saved, it gives the same labels, or a message that names the cause."""

import io
import json
import zipfile

import pytest

from fsosr.errors import UserError
from fsosr.results import Status


@pytest.mark.parametrize(
    "content",
    [
        "path,label\nété.jpg,mésange\n",
        "\ufeffpath,label\r\nété.jpg,mésange\r\n,\r\n",
        "path;label\r\nété.jpg;mésange".encode("cp1252"),
        "path\tlabel\r\nété.jpg\tmésange".encode("utf-16"),
        "path,label\nété.jpg,me\u0301sange",
        "path,label\rété.jpg,mésange\r",
        "path,label\nété.jpg,mésange\0\n",
        "sep=;\nBirds, 2024\nFile:;birds.xlsx\n\nCount;Species;File name\n2,5;mésange;été.jpg\n",
        ' Path , Label \nété.jpg , "mésange"\n',
        '{"file_name": "été.jpg", "label": "m\\u00e9sange", "box": [1, 2]}\n\n',
        '\ufeff{"path": "été.jpg", "label": "mésange", "status": null}\r\n{}\r\n',
        '[{\n"path": "été.jpg",\n"label": ["mésange"]}]',
    ],
)
def test_a_table_is_read_as_people_save_it(survey, content):
    plan = survey.plan(content)
    assert (survey.labels(plan), plan.problems) == ({"south/été.jpg": "mésange"}, [])


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["лиса", "олень", "кабан"]),
        ("cp932", ["タヌキ", "鹿", "イノシシ"]),
        ("gbk", ["狐狸", "野猪", "梅花鹿"]),
        ("cp949", ["고라니", "멧돼지", "너구리"]),
    ],
)
def test_another_code_page_is_decoded_and_named(survey, encoding, labels):
    wanted = dict(zip(survey.known.relative, labels, strict=False))
    plan = survey.plan(
        "".join(f"{a},{b}\r\n" for a, b in [("path", "label"), *wanted.items()]).encode(encoding)
    )
    assert survey.labels(plan) == wanted
    assert "CSV UTF-8" in plan.notes[0]


@pytest.mark.parametrize(("encoding", "label"), [("cp932", "タヌキ"), ("gbk", "野猪"), ("cp949", "고라니")])
def test_one_foreign_name_is_not_drowned_by_many_plain_rows(survey, encoding, label):
    rows = [f"{survey.known.relative[0]},{label}", *(f"cam/IMG_{number:04}.JPG," for number in range(300))]
    plan = survey.plan("\r\n".join(["path,label", *rows]).encode(encoding))
    assert list(survey.labels(plan).values()) == [label]


def workbook(**sheets):
    """As OpenDocument, the shortest kind to write."""

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def sheet(name, rows):
        body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{body}</table:table>'

    book = io.BytesIO()
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<content>{''.join(map(sheet, sheets, sheets.values()))}</content>")
    return book.getvalue()


def test_a_workbook_is_read_from_the_sheet_with_the_labels(survey):
    rows = [["Survey"], ["", "file", "species"], ["", "2.jpg", 7], ["", "9.jpg", "fox"]]
    plan = survey.plan(workbook(About=[["Made by", "Ana"]], Data=rows), "labels.ods")
    assert survey.labels(plan) == {"north/2.jpg": "7"}
    assert plan.problems[0].startswith("Line 4:")
    assert "'Data'" in plan.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", 'path,label\n1.jpg,"robin\n2.jpg,wren', "Line 2"),
        ("a.csv", "path,label\n1.jpg,robin\n2.jpg,tit, blue", "Line 3"),
        ("a.csv", bytes(range(256)), "save it as CSV"),
        ("a.xlsx", "path,label", "workbook"),
        ("a.jsonl", '{"path": "1.jpg", "label": "a"}\n{"path": ', "Line 2"),
        ("a.json", '{"images": [{"file": "1.jpg"}]}', "not a list of labels"),
    ],
)
def test_what_is_no_table_of_labels_is_refused(survey, name, content, message):
    with pytest.raises(UserError, match=message):
        survey.plan(content, name)


TOOLS = {
    "Timelapse": "RootFolder,File,RelativePath,DeleteFlag,Species\nold,1.jpg,north,false,fox\n",
    "camtrapR": '"","Station","Species","Directory","FileName"\n"1","A","fox","C:/survey/north","1.jpg"\n',
    "AddaxAI 6": (
        "absolute_path,relative_path,label,human_verified\n"
        "D:/survey,north/1.jpg,fox,True\nD:/survey,south/1.jpg,deer,False\n"
    ),
    "AddaxAI 7": (
        "relative_path,absolute_path,observation_type,classification_label,taxon_class,common_name,is_verified\n"
        "1.jpg,D:/survey/north/1.jpg,animal,fox,mammalia,Red fox,TRUE\n"
        "1.jpg,D:/survey/south/1.jpg,animal,deer,mammalia,Roe deer,FALSE\n"
    ),
    "EcoTaxa": (
        "object_id\tobject_annotation_status\tobject_annotation_category\timg_file_name\n[t]\t[t]\t[t]\t[t]\n"
        "a\tvalidated\tfox\tnorth/1.jpg\nb\tpredicted\tdeer\tsouth/1.jpg\nc\tdubious\tdeer\tnorth/2.jpg\n"
    ),
    "Roboflow": "filename, Unlabeled, deer, fox\nnorth/1.jpg, 0, 0, 1\nnorth/2.jpg, 1, 0, 0\n",
    "Label Studio CSV": "annotator,choice,id,image\n1,fox,2,/data/local-files/?d=photos/north/1.jpg\n",
    "FiftyOne": '{"classes": ["deer", "fox"], "labels": {"north/1": 1, "2": null}}',
    "a column of sites": "site,file,label\nnorth,1.jpg,fox\n",
    "a folder headed path": "path,file name,label\nnorth,1.jpg,fox\n",
    "taxa": "file,class,order,species\nnorth/1.jpg,Mammalia,Carnivora,fox\n",
    "other headings": "Nr;Datei;Art\n1;north/1.jpg;fox\n",
    "no headings": "north/1.jpg,fox\n",
}


@pytest.mark.parametrize("tool", TOOLS)
def test_other_tools_tables_confirm_what_a_person_labelled(survey, tool):
    plan = survey.plan(TOOLS[tool])
    assert (survey.labels(plan), plan.problems) == ({"north/1.jpg": "fox"}, [])


def test_label_studio_tasks_give_their_annotations_and_not_their_predictions(survey):
    def answers(*choices, **fields):
        result = {"from_name": "animal", "type": "choices", "value": {"choices": choices}}
        return [{"result": [result], **fields}]

    tasks = [
        {
            "data": {"image": "north/1.jpg"},
            "annotations": answers("fox") + answers("deer", was_cancelled=True),
        },
        {"data": {"image": "north/2.jpg"}, "predictions": answers("deer")},
        {"data": {"image": "south/1.jpg"}, "annotations": answers("fox") + answers("deer")},
    ]
    plan = survey.plan(json.dumps(tasks, indent=1), "tasks.json")
    assert (survey.labels(plan), plan.skipped) == ({"north/1.jpg": "fox"}, {"suggested": 1})
    assert "several labels (fox, deer)" in plan.problems[0]


@pytest.mark.parametrize(
    ("format", "table"),
    [("label-studio", "tasks.json"), ("fiftyone", "labels.json"), ("huggingface", "metadata.jsonl")],
)
def test_an_export_comes_back_whatever_it_renamed(album, empty, tmp_path, format, table):
    wanted = {"north/1.png": "$5", "south/1.png": "a/b", "50% off.png": "7"}
    for relative, label in wanted.items():
        album.add(relative, label)
    album.export(tmp_path / "out", format)
    assert empty.labels(empty.add(*wanted, root=album.root).plan_of(tmp_path / "out" / table)) == wanted


def test_the_columns_are_named_and_can_be_chosen(survey):
    table = "file,copy,class,species\n2.jpg,été.jpg,Aves,wren\n"
    assert survey.plan(table).explanation == [
        "Paths come from 'file', and labels from 'species'.",
        "Labels could also come from 'class'.",
        "New classes: wren (1).",
    ]
    assert survey.imported(table, path="Copy", label="class") == {"south/été.jpg": "Aves"}
    assert survey.imported("folder,file,label\nbox 4,2.jpg,fox", folder="") == {"north/2.jpg": "fox"}
    with pytest.raises(UserError, match="choose one of: file, copy, class, species"):
        survey.plan(table, label="genus")


def test_a_column_is_not_taken_for_labels_without_a_reason(survey):
    plan = survey.plan("file,remarks\n2.jpg,blurred\n")
    assert (plan.changes, plan.question) == ({}, "Choose the column that holds the labels: file, remarks.")


def tag(image, flat=(), tree=()):
    def bag(name, words):
        return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{word}</rdf:li>' for word in words)}</rdf:Bag></{name}>"

    image.with_suffix(".xmp").write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">'
        f"<rdf:Description>{bag('dc:subject', flat)}{bag('lr:hierarchicalSubject', tree)}"
        "</rdf:Description></rdf:RDF>"
    )


def test_each_parent_keyword_is_a_column(album, empty):
    tag(album.add("1.png").path, ["night", "fox"], ["Sex|female", "Species", "Species|Canids|wolf"])
    tag(album.add("2.png").path, tree=["Sex|male"])
    album.add("3.png").path.with_suffix(".xmp").write_text("damaged")
    empty.add("1.png", "2.png", "3.png", root=album.root)
    assert empty.labels(empty.plan_of(album.root, label="keywords")) == {"1.png": "fox"}
    empty.known.classes.clear()
    plan = empty.plan_of(album.root)
    assert empty.labels(plan) == {"1.png": "wolf"}
    assert "3.png" in plan.notes[0]


def test_exported_sidecars_come_back(album, empty):
    album.add("1.png", "a|b")
    album.add("2.png", "wren", Status.SUGGESTED)
    album.export(album.root, "xmp", include="all")
    assert empty.labels(empty.add("1.png", "2.png", root=album.root).plan_of(album.root)) == {"1.png": "a|b"}


@pytest.mark.parametrize(
    ("cell", "value"),
    [("2,5", 2.5), ("2.5E+00", 2.5), ("0", 0), ("1,200", "1,200"), ("007", "007"), ("'3", "3"), ("NA", None)],
)
def test_a_field_is_read_as_a_spreadsheet_saves_it(survey, cell, value):
    plan = survey.plan(f"path;label;Field.size\nnorth/1.jpg;fox;{cell}")
    assert plan.fields.get(0, {}).get("size") == value
