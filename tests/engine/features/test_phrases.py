"""Which names say what a picture shows."""

import pytest

from fsosr.features.phrases import as_words, has_words


@pytest.mark.parametrize("name", ["fox", "red_fox", "SeaLake", "crack type 2", "Arla-Sour-Cream", "rødrev"])
def test_a_name_with_a_word(name):
    assert has_words(name)


@pytest.mark.parametrize("name", ["type_B7", "17", "sp. 3", "Other", "IMG_0042.JPG", "qrs12", "empty", "狐"])
def test_a_code_or_a_filler(name):
    assert not has_words(name)


def test_words_are_set_apart():
    assert as_words("red_fox/RoeDeer-cub") == "red fox Roe Deer cub"
