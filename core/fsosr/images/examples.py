"""A folder of examples: `CLASS/image`, or `train/CLASS/image` beside `val/CLASS/image`."""

from pathlib import Path
from typing import NamedTuple

from fsosr.images.find import is_export, subfolders, walk
from fsosr.images.masks import IS_A_MASK, find_masks

IN_NO_CLASS = "not in a class's folder"
_TRAINING = {"train", "training"}
_SPLITS = _TRAINING | {"val", "valid", "validation", "dev", "eval", "test", "testing"}


class ExampleFiles(NamedTuple):
    classes: dict[str, list[Path]]
    """Each class's images, in order. An empty folder is a class too."""
    left_out: dict[Path, str]
    """The other images, each with the reason."""


def find_examples(folder: Path) -> ExampleFiles:
    homes = {home.relative_to(folder).parts: home.name for home in _class_folders(folder)}
    classes: dict[str, list[Path]] = {name: [] for name in sorted(homes.values())}
    left_out = {}
    for relative, _, reason in sorted(walk(folder), key=lambda found: found[0]):
        parts = tuple(relative.split("/")[:-1])
        name = homes.get(parts[:1]) or homes.get(parts[:2])
        if name and not reason:
            classes[name].append(folder / relative)
        else:
            left_out[folder / relative] = reason or IN_NO_CLASS
    masks = find_masks(folder, [path for paths in classes.values() for path in paths])
    pictures = {name: [path for path in paths if path not in masks] for name, paths in classes.items()}
    # A folder that holds nothing but masks is no class.
    classes = {name: paths for name, paths in pictures.items() if paths or not classes[name]}
    return ExampleFiles(classes, left_out | dict.fromkeys(sorted(masks), IS_A_MASK))


def find_classes(folder: Path) -> dict[str, list[Path]]:
    return find_examples(folder).classes


def _class_folders(folder: Path) -> list[Path]:
    """The folders that each hold a class.

    `train` beside `bus` is a class. Folders count as splits only if all of them are named like splits, or if
    `train` has another split beside it.
    """
    top = [each for each in subfolders(folder) if not is_export(each)]
    splits = [each for each in top if each.name.lower() in _SPLITS]
    is_split = splits == top or (len(splits) > 1 and any(each.name.lower() in _TRAINING for each in splits))
    nested = (
        [each for split in splits for each in subfolders(split) if not is_export(each)] if is_split else []
    )
    return nested or top
