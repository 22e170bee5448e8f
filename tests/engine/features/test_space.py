import pytest

from fsosr.features.backbones import PRESETS, for_fine_patches
from fsosr.features.space import FeatureSpace

DEFAULT = FeatureSpace.of(PRESETS["balanced"], "int8")


@pytest.mark.parametrize(
    ("space", "key"),
    [
        (DEFAULT, "int8-38746c6769b0d845"),
        (DEFAULT.cropped(), "int8-38746c6769b0d845-close"),
        (DEFAULT.cropped().tuned("0f"), "int8-38746c6769b0d845-tuned-0f-close"),
        (FeatureSpace.of(for_fine_patches(PRESETS["balanced"]), "int8"), "int8-8fd8ba84e7f0c7ac"),
    ],
)
def test_keys_are_those_in_released_caches_and_sessions(space, key):
    assert (space.key, FeatureSpace.parse(key)) == (key, space)


def test_only_the_precision_may_differ_between_like_spaces():
    assert DEFAULT.is_like(FeatureSpace.of(PRESETS["balanced"], "float16"))
    others = DEFAULT.cropped(), DEFAULT.tuned("0f"), FeatureSpace.of(PRESETS["fast"], "int8"), None
    assert not any(map(DEFAULT.is_like, others))
