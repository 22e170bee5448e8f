"""What the user has done on the disk to a folder of examples since it was last added."""

from collections import Counter, defaultdict
from collections.abc import Mapping


def renamed_subfolders(examples: Mapping[int, str], members: Mapping[str, list[int]]) -> dict[str, str]:
    """The new name of each subfolder that is gone, if most of its examples are in one new subfolder.

    examples: the subfolder that each item was added from. members: the items in each subfolder now.
    A subfolder that was split, or joined with another, has not been renamed.
    """
    sizes = Counter(examples.values())
    heirs: dict[str, list[str]] = defaultdict(list)
    origins = {
        subfolder: Counter(examples[item] for item in items if item in examples)
        for subfolder, items in members.items()
    }
    for subfolder, counts in origins.items():
        for old in counts.keys() - members.keys():
            heirs[old].append(subfolder)
    return {
        old: new
        for old, (new, *others) in heirs.items()
        if not others and new not in sizes and len(origins[new]) == 1 and 2 * origins[new][old] > sizes[old]
    }
