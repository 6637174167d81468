"""Measure matching by photo: strangers by FairFace's groups, and rightful people on LFW."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from contrib.training import descriptors
from engage_fw.crops import Array
from engage_plugins.privacy.photo.likeness import Scale
from engage_plugins.privacy.photo.search import SURE, Gallery, clearing_limit

MANY_VIEWS = 8


def strangers(scale: Scale, faces: Array) -> str:
    """Each picture is a photo, and each other picture a stranger who is seen once."""
    templates = scale.templates(faces)
    pairs = templates.likeness(templates)[np.triu_indices(len(faces), 1)]
    admitted, kept_out = (pairs >= SURE).mean(), (pairs >= clearing_limit(MANY_VIEWS)).mean()
    return f"{len(faces)} | {1000 * admitted:.2f} | {kept_out:.1%}"


def rightful(scale: Scale, trials: Iterable[tuple[Array, Sequence[Array]]]) -> str:
    """Each trial is a photo, and a track of the same person."""
    lost, leaked = [], []
    for photo, views in trials:
        gallery = Gallery(scale, {1: views}, {1: {0}})
        lost.append(gallery.search([photo], opted_in=True)[1] is not True)
        leaked.append(gallery.search([photo], opted_in=False)[1] is False)
    return f"{len(lost)} | {np.mean(lost):.1%} | {np.mean(leaked):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the descriptors")
    work, scale = parser.parse_args().work, Scale.read()
    print("| Group | People | Admitted, in 1,000 pairs | Left out with someone who opted out |")
    for group, faces in sorted(descriptors.fairface(work, "val").items()):
        print(f"| {group} | {strangers(scale, faces)} |")
    people = [each for each in descriptors.lfw(work, "test").values() if len(each) > 3]
    rotations = [np.roll(each, n, 0) for each in people for n in range(len(each))]
    sittings = descriptors.sittings(work)
    other_sitting = [
        (sittings[f"{person}, {first}"][0], list(sittings[f"{person}, {3 - first}"]))
        for person in range(1, 11)
        for first in (1, 2)
    ]
    print("\n| Pictures | Trials | Lost by opt-in | Missed by opt-out |")
    print(f"| LFW, one view | {rightful(scale, ((r[0], [r[1]]) for r in rotations))} |")
    print(f"| LFW, 3 to 7 views | {rightful(scale, ((r[0], list(r[1:])) for r in rotations))} |")
    print(f"| Pointing'04, another sitting | {rightful(scale, other_sitting)} |")


if __name__ == "__main__":
    main()
