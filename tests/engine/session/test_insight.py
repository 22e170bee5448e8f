import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

from fsosr import Session
from fsosr.errors import UserError
from fsosr.images.region import Region
from fsosr.progress import silent
from fsosr.session.explaining.values import FITTING, Ends


def run(job, on_progress=silent):
    """As another process would."""
    return pickle.loads(pickle.dumps(job))(on_progress)


def ids_of(session, paths):
    ids = session.snapshot().ids.tolist()
    at = dict(zip(session.paths(ids), ids, strict=True))
    return [at[path] for path in paths]


def class_id(session, name):
    return next(info.id for info in session.snapshot().classes if info.name == name)


def test_an_explanation_agrees_with_the_label_and_names_examples_of_that_class(session, job):
    (image,) = ids_of(session, job.of("fish")[:1])
    snapshot, why = session.snapshot(), session.insight.explain(image)
    assert why.classes[0] == snapshot.best[image] == class_id(session, "fish")
    assert why.chances[0] == pytest.approx(snapshot.confidence[image], abs=1e-4)
    assert np.all(np.diff(why.chances) <= 0)
    assert session.paths(why.examples)[0].parent == job.support / "fish"
    assert why.examples[0] not in session.insight.explain(int(why.examples[0])).examples


def test_without_classes_there_is_a_map_but_no_reasons(job):
    with Session.open(job.file, create=True) as session:
        assert len(run(session.insight.map()).ids) == 0
        session.scan(job.photos)
        assert len(run(session.insight.map()).ids) == 32
        assert session.insight.explain(0) is None
        assert run(session.insight.portraits()) == {}
        with pytest.raises(UserError, match="add a class"):
            session.insight.graph([0])
        with pytest.raises(UserError, match="no map of 'pretty'"):
            session.insight.map("pretty")


def test_the_heat_lies_on_the_half_that_shows_the_class_and_follows_the_region(session, job):
    pair = Image.new("RGB", (448, 224))
    for left, kind in ((0, "fish"), (224, "fir")):
        pair.paste(Image.open(job.of(kind)[0]).resize((224, 224)), (left, 0))
    pair.save(job.photos / "pair.png")
    session.scan(job.photos)
    (image,) = ids_of(session, [job.photos / "pair.png"])

    def lead_of_left(name):
        heat = run(session.insight.heat(image, class_id(session, name)))
        left, right = np.array_split(heat.maps["match"], 2, axis=1)
        return left.mean() - right.mean()

    assert lead_of_left("fish") > 0 > lead_of_left("fir")
    whole = run(session.insight.heat(image, class_id(session, "fish")))
    assert whole.rival == class_id(session, "fir")
    region = Region(0, 0, 0.5, 1)
    session.library.set_region(job.photos, region)
    session.settle()
    part = run(session.insight.heat(image, class_id(session, "fish")))
    assert (whole.box, part.box) == ((0, 0, 1, 1), region)
    assert not np.allclose(whole.maps["match"], part.maps["match"], atol=0.1)


def test_no_heat_is_drawn_from_another_picture_at_a_missing_image_s_path(session, job):
    path = job.of("fish")[0]
    (image,) = ids_of(session, [path])
    session.confirm(path, "fish")
    shutil.copy(job.of("fir")[0], path)
    session.scan(job.photos)
    with pytest.raises(UserError, match="missing"):
        session.insight.heat(image, class_id(session, "fish"))


def test_fdol_adds_its_two_maps(job):
    with Session.open(job.file, create=True) as session:
        session.settings.use_method("fdol")
        session.add_support(job.support)
        session.settle()
        maps = run(session.insight.heat(0, class_id(session, "fir"))).maps
    assert list(maps) == ["match", "class", "openness"]
    assert not np.allclose(maps["class"], maps["openness"], atol=0.1)
    assert all((heat.min(), heat.max()) == (0, pytest.approx(1)) for heat in maps.values())


def test_a_mislabelled_example_counts_least(session, job):
    session.confirm(job.of("fish")[:4] + job.of("fir")[:1], "fish")
    fish = class_id(session, "fish")
    portrait = run(session.insight.portraits())[fish]
    assert session.paths(portrait.least[:1]) == job.of("fir")[:1]
    assert portrait.contributions[0] < 0.5 * portrait.usual < portrait.contributions[1]
    assert set(session.snapshot().label[portrait.typical]) == {fish}


def test_the_graph_is_fitted_once_whatever_the_method_and_links_images_to_their_class(session, job):
    images, stages = ids_of(session, job.of("fish")[:3] + job.of("fir")[:3]), []
    graph = run(session.insight.graph(images), lambda progress: stages.append(progress.stage))
    assert FITTING in stages
    assert session.snapshot().method == "auto"
    assert sorted(graph.ids[graph.examples :]) == sorted(images)
    assert graph.edges.shape == graph.masks.shape == (3, 15, 15)
    assert np.allclose(graph.edges.sum(axis=2), 1, atol=1e-4)
    strongest = graph.edges[-1, graph.examples :, : graph.examples].argmax(axis=1)
    assert np.array_equal(graph.classes[strongest], graph.classes[graph.examples :])

    stages.clear()
    maps = [
        run(session.insight.map(space), lambda progress: stages.append(progress.stage)).points
        for space in ("raw", "fused", "graph")
    ]
    assert FITTING not in stages
    assert len({points.tobytes() for points in maps}) == 3

    session.confirm(job.of("snail")[:2], "snail")
    run(session.insight.graph(images), lambda progress: stages.append(progress.stage))
    assert FITTING in stages
    assert len(list(job.file.parent.glob("*-cache/graph-*"))) == 1


def test_the_map_comes_back_on_reopening_and_new_images_join_it(job):
    later = shutil.move(job.of("snail")[0], job.photos.parent / "later.jpg")
    with job.start() as session:
        assert session.insight.kept_map().absent == 40
        first = run(session.insight.map())
    shutil.move(later, job.photos)
    shutil.copy(job.of("fir")[0], job.photos / "copy.jpg")
    with Session.open(job.file) as session:
        assert np.array_equal(session.insight.kept_map().points, first.points)
        session.scan(job.photos)
        assert session.insight.kept_map().absent == 1
        second = run(session.insight.map())
        assert len(second.ids) == 42
        assert np.array_equal(second.points[:40], first.points)
        assert not np.array_equal(run(session.insight.map(afresh=True)).points, second.points)

        for file in job.cache.glob("map-*"):
            file.write_bytes(file.read_bytes()[:100])
        assert session.insight.kept_map().absent == 42


def test_the_networks_edges_lead_to_examples_of_the_right_class_and_to_rejected_images(session, job):
    session.reject(job.of("snail")[:2])
    snapshot = session.snapshot()
    paths = session.paths(snapshot.ids.tolist())
    fish, snail = (int(snapshot.ids[paths.index(job.of(kind)[-1])]) for kind in ("fish", "snail"))
    of_fish, of_snail = session.insight.reasons([fish, snail])
    examples = of_fish.groups[0]
    assert (examples.ends, examples.class_id) == (Ends.EXAMPLES, class_id(session, "fish"))
    assert {path.parent.name for path in session.paths(examples.ids.tolist())} == {"fish"}
    assert ((examples.masks >= 0) & (examples.masks <= 1)).all()
    (rejected,) = (group for group in of_snail.groups if group.ends is Ends.REJECTED)
    assert set(session.paths(rejected.ids.tolist())) == set(job.of("snail")[:2])
    session.settings.freeze()
    assert session.insight.reasons([fish])[0].groups[0].ids.tolist() == examples.ids.tolist()
