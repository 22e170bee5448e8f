"""Box files as other tools write them. Each holds a fox at the same place in the first slide."""

import json
import shutil

import pytest

from fsosr.errors import UserError
from fsosr.labels import Rank
from fsosr.session.operations.boxes import Boxes

BOX, YOLO, PIXELS = (0.25, 0.2, 0.5, 0.8), "0.375 0.5 0.25 0.6", [100, 60, 100, 180]
OUTLINE = [100, 150, 150, 60, 200, 150, 150, 240]
KEYPOINTS = "0.3 0.3 2 0.4 0.5 1 0 0 0"
NAMES = {"classes.txt": "deer\nfox"}


def coco(name="slide0.jpg", category="fox", **annotation):
    return {
        "categories": [{"id": 1, "name": category}],
        "images": [{"id": 1, "file_name": name, "width": 400, "height": 300}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": PIXELS} | annotation],
    }


def labelme(*shapes):
    shapes = [{"label": "fox"} | shape for shape in shapes]
    return {"labels/slide0.json": {"imagePath": "..\\images\\slide0.jpg", "shapes": shapes}}


def cvat(shape):
    image = f'<image name="slide0.jpg" width="400" height="300">{shape}</image>'
    return {"a.xml": f"<annotations>{image}</annotations>"}


def via(shape, label="fox"):
    region = {"shape_attributes": shape, "region_attributes": {"quality": "good", "species": label}}
    return {"slide0.jpg123": {"filename": "slide0.jpg", "regions": [region]}}


def label_studio(**value):
    result = {"type": "rectanglelabels", "original_width": 400, "original_height": 300}
    result["value"] = {"rectanglelabels": ["fox"], **value}
    return [{"data": {"image": "/data/upload/1/0123abcd-slide0.jpg"}, "annotations": [{"result": [result]}]}]


def detections(*found, **image):
    found = [{"category": "1", "conf": 0.01, "bbox": [0.25, 0.2, 0.25, 0.6]} | each for each in found]
    return {
        "detection_categories": {"1": "animal", "4": "fox"},
        "classification_categories": {"1": "fox", "2": "false detection"},
        "images": [{"file": "slide0.jpg", "detections": found, **image}],
    }


@pytest.fixture
def take(slides, slide_session):
    """Write files beside the slides' folder, and import the first or the one that is named."""

    def write_and_import(files, source=None, **options):
        for name, content in files.items():
            (file := slides.folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return slide_session.import_boxes(slides.folder / (source or next(iter(files))), **options)

    return write_and_import


def answers(session):
    return [each.answer for each in session.objects.results()]


FOXES = {
    "a pose": {
        "data.yaml": "names: [fox]\nkpt_shape: [2, 2]",
        "labels/slide0.txt": f"0 {YOLO} 0.3 0.3 0.4 0.9",
    },
    "a pose without its shape": {"labels/slide0.txt": f"1 {YOLO} {KEYPOINTS}", **NAMES},
    "poses without visibility": {"labels/slide0.txt": f"1 {YOLO} 0.3 0.3 0.4 0.7\n" * 5, **NAMES},
    "an oriented box": {"labels/slide0.txt": "1 0.25 0.5 0.375 0.2 0.5 0.5 0.375 0.8", **NAMES},
    "names far above": {"runs/detect/boxes/slide0.txt": f"1 {YOLO}", **NAMES},
    "names with the images": {"labels/slide0.txt": f"1 {YOLO}", "images/_darknet.labels": "deer\nfox"},
    "a set elsewhere": {
        "project/data.yaml": "path: ..\ntrain: images\nnames: {0: fox}",
        "project/runs/slide1.txt": f"0 {YOLO}",
        "labels/slide0.txt": f"0 {YOLO}",
    },
    "Label Studio's prefix": {"labels/0123abcd-slide0.txt": f"1 {YOLO}", **NAMES},
    "Roboflow's suffix": {"a.json": coco("slide0_jpg.rf.0123abcd.jpg")},
    "a turned box": {"a.json": coco(bbox=[60, 100, 180, 100], attributes={"rotation": 90})},
    "a mask": {"a.json": coco(iscrowd=1, segmentation={"counts": [1], "size": [300, 400]})},
    "only an outline": {"a.json": coco(bbox=[], segmentation=[OUTLINE])},
    "five numbers and an outline": {"a.json": coco(bbox=[150, 150, 9, 9, 45], segmentation=[OUTLINE])},
    "ids with a point": {"a.json": coco(image_id=1.0, category_id=1.0)},
    "fractions": {"a.json": coco(bbox=[0.25, 0.2, 0.25, 0.6])},
    "a rectangle drawn upwards": labelme({"shape_type": "rectangle", "points": [[200, 240], [100, 60]]}),
    "an object in two parts": labelme(
        {"shape_type": "polygon", "group_id": 1, "points": [[100, 60], [120, 60], [110, 80]]},
        {"shape_type": "polygon", "group_id": 1, "points": [[200, 240], [180, 240], [190, 200]]},
    ),
    "CVAT's box": cvat('<box label="fox" xtl="60" ytl="100" xbr="240" ybr="200" rotation="270"/>'),
    "CVAT's ellipse": cvat('<tag label="day"/><ellipse label="fox" cx="150" cy="150" rx="50" ry="90"/>'),
    "CVAT's polygon": cvat('<polygon label="fox" points="100,150;150,60;200,150;150,240"/>'),
    "CVAT's mask": cvat('<mask label="fox" rle="1" left="100" top="60" width="100" height="180"/>'),
    "VIA's export": {"a.json": via({"name": "rect", "x": 100, "y": 60, "width": 100, "height": 180})},
    "VIA's project": {
        "a.json": {
            "_via_img_metadata": via(
                {"name": "polygon", "all_points_x": OUTLINE[::2], "all_points_y": OUTLINE[1::2]},
                {"fox": True},
            )
        }
    },
    "Label Studio's tasks": {"a.json": label_studio(x=25, y=20, width=25, height=60)},
    "Label Studio's turned box": {"a.json": label_studio(x=50, y=20, width=45, height=100 / 3, rotation=90)},
    "a table of corners": {
        "a.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\nslide0.jpg,800,600,fox,200,120,400,480"
    },
    "a table with decimal commas": {"a.csv": "Image;Label;X;Y;W;H\nslide0.jpg;fox;0,25;0,2;0,25;0,6"},
    "a verified species": {"a.json": detections({"verified": True, "classifications": [["1", 0.3]]})},
    "a verified category": {"a.json": detections({"category": "4"}, manually_checked=True)},
}


@pytest.mark.parametrize("files", FOXES.values(), ids=FOXES)
def test_a_persons_box_is_confirmed_where_it_was_drawn(take, slide_session, files):
    take(files)
    [fox] = slide_session.objects.results()
    assert (fox.relative, fox.answer, fox.finished) == ("slide0.jpg", (Rank.ANSWERED, "fox"), True)
    assert fox.box == pytest.approx(BOX, abs=1e-4)


GUESSES = {
    "a track": {"labels/slide0.txt": f"1 {YOLO} 7"},
    "a confidence and a track": {"labels/slide0.txt": f"1 {YOLO} 0.9 1"},
    "a pose and a confidence": {"labels/slide0.txt": f"1 {YOLO} {KEYPOINTS} 0.9"},
    "a tracked outline": {"labels/slide0.txt": "1 0.25 0.5 0.375 0.2 0.5 0.5 0.375 0.8 0.9 12"},
    "SpeciesNet": {
        "a.json": {
            "predictions": [
                {
                    "filepath": "images/slide0.jpg",
                    "detections": detections({"conf": 0.9})["images"][0]["detections"],
                }
            ]
        }
    },
    "an unverified species": {"a.json": detections({"conf": 0.9, "classifications": [["1", 0.99]]})},
    "a table with scores": {"a.csv": "image,label,x1,y1,x2,y2,score\nslide0.jpg,fox,100,60,200,240,0.9"},
    "CVAT's model": cvat('<box label="fox" source="auto" xtl="100" ytl="60" xbr="200" ybr="240"/>'),
}


@pytest.mark.parametrize("files", GUESSES.values(), ids=GUESSES)
def test_a_detectors_box_confirms_nothing(take, slide_session, files):
    take(files)
    [guess] = slide_session.objects.results()
    assert guess.rank is not Rank.ANSWERED
    assert guess.box == pytest.approx(BOX, abs=1e-4)


def test_a_verified_false_detection_is_rejected(take, slide_session):
    take({"a.json": detections({"verified": True, "classifications": [["2", 1]]})})
    assert answers(slide_session) == [(Rank.ANSWERED, "")]


def test_detections_through_a_clips_frames_are_no_objects(take):
    report = take({"a.json": detections(*({"conf": 0.9, "frame_number": frame} for frame in (0, 24)))})
    assert (report.added, report.empty, report.unused) == (0, 0, {"detections in clips": 2})


def test_each_split_keeps_its_own_namesakes(slides, take, slide_session):
    for slide, split in enumerate(("train", "valid")):
        (slides.folder / "set" / split).mkdir(parents=True)
        shutil.copy(slides.path(slide), slides.folder / "set" / split / "a.jpg")
    files = {f"set/{split}/_annotations.coco.json": coco("a.jpg", split) for split in ("train", "valid")}
    take(files | {"set/README.roboflow.txt": "Exported"}, "set")
    found = [(each.relative, each.label) for each in slide_session.objects.results()]
    assert found == [("slide0.jpg", "train"), ("slide1.jpg", "valid")]


def test_augmented_copies_put_no_box_on_the_original(take, slide_session):
    copies = {f"labels/slide0_jpg.rf.{number}.txt": f"0 {YOLO}" for number in (1, 2)}
    assert take(copies, "labels").unused == {"boxes of several altered copies of one image": 2}
    assert not answers(slide_session)


def test_an_empty_label_file_finishes_its_image_and_a_lost_box_does_not(take, slide_session, tmp_path):
    rows = {"slide0": f"1 {YOLO}", "slide1": "", "slide2": f"1 {YOLO}\n1 150 150 100 180"}
    take({f"labels/{name}.txt": text for name, text in rows.items()} | NAMES, "labels")
    assert [each.finished for each in slide_session.results()] == [True, True, False, False]
    slide_session.export(tmp_path / "out", "yolo")
    assert {file.stem: file.stat().st_size > 0 for file in (tmp_path / "out").rglob("*.txt")} == {
        "slide0": True,
        "slide1": False,
    }


def test_a_class_without_a_name_is_pointed_out(take):
    assert "No name was found for the classes numbered “5”" in str(
        take({"labels/slide0.txt": f"5 {YOLO}", **NAMES})
    )


def test_a_category_joins_the_class_that_is_spelt_nearly_alike(slides, take, slide_session):
    slide_session.confirm(slides.path(1), "red fox")
    take({"a.json": coco(category="Red_Fox")})
    assert answers(slide_session) == [(Rank.ANSWERED, "red fox")]


def test_a_sole_category_is_no_class_beside_the_users_own(slides, take, slide_session):
    cells = {"a.json": coco(category="cell")}
    assert "Every box is now “cell”" in str(take(cells))
    slide_session.undo()
    slide_session.confirm(slides.path(1), "red")
    assert "none of your classes" in str(take(cells))
    assert answers(slide_session) == [None]
    plan = slide_session.run(Boxes.plan(slides.folder / "a.json"))
    assert (plan.sole_category, plan.answering(is_a_class=True).answer(0)) == (
        "cell",
        (Rank.ANSWERED, "cell"),
    )
    take(cells, unlabelled=[""])
    assert answers(slide_session) == [(Rank.ANSWERED, "cell")]


HUGE = "9" * 400
REFUSED = {
    "deep JSON": ({"a.json": "[" * 100_000 + "]" * 100_000}, "nested too deeply"),
    "deep YAML": ({"data.yaml": "names: " + "[" * 2000 + "]" * 2000}, "nested too deeply"),
    "a huge size": ({"a.json": json.dumps(coco()).replace("400", HUGE)}, "wrong field"),
    "a list as a category": ({"a.json": coco(category=["fox"])}, "wrong field"),
    "a list as a name": ({"data.yaml": "names: [[fox]]", "labels/slide0.txt": f"0 {YOLO}"}, "wrong field"),
    "a list as a detection's category": (
        {"a.json": detections({}) | {"detection_categories": {"1": ["fox"]}}},
        "wrong field",
    ),
    "keypoints or an outline": ({"labels/slide0.txt": f"1 {YOLO} 0.3 0.3 0.4 0.7"}, "kpt_shape"),
    "thousands or decimals": (
        {"a.csv": "image;x1;y1;x2;y2\nslide0.jpg;1;1;1,200;9"},
        "thousands or decimals",
    ),
    "points for thousands": (
        {"a.csv": "image;x1;y1;x2;y2\nslide0.jpg;1,5;1;1.200;9"},
        "thousands or decimals",
    ),
    "a video": ({"a.xml": "<annotations><track/></annotations>"}, "CVAT for images"),
    "a table of labels": ({"a.csv": "image,label\nslide0.jpg,fox"}, "not a table of boxes"),
}


@pytest.mark.parametrize(("files", "message"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(take, files, message):
    with pytest.raises(UserError, match=message):
        take(files)


def test_a_huge_number_costs_only_its_box(take):
    for number, content in enumerate((coco(bbox=[1, 1, 1, int(HUGE)]), detections({"conf": int(HUGE)}))):
        assert take({f"{number}.json": content}).unused == {"boxes that are not four numbers": 1}


@pytest.mark.parametrize(
    "content",
    ["[" * 100_000 + "]" * 100_000, '{"path": "a.jpg", "label": ' + "[" * 100_000 + "]" * 100_000 + "}"]
    + [
        f'{{"classes": {classes}, "labels": {{"slide0": {number}}}}}'
        for classes, number in (('["a"]', HUGE), ('[["a"]]', 0))
    ],
    ids=["deep", "a deep label", "a huge number", "a list as a class"],
)
def test_a_file_of_labels_that_cannot_be_read_is_refused_too(slide_session, tmp_path, content):
    (tmp_path / "labels.json").write_text(content)
    with pytest.raises(UserError, match=r"labels\.json"):
        slide_session.import_labels(tmp_path / "labels.json")
