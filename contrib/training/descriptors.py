"""Face descriptors of public pictures, as the `photo` plugin makes them. Each set is cached."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from contrib import datasets
from engage_fw import Face, Frame, load_plugin
from engage_fw.crops import Array
from engage_plugins.privacy.photo.plugin import is_clear_view

CHILDREN = ("0-2", "03-Sep")  # a spreadsheet has turned FairFace's 3-9 into a date
PER_GROUP = {"train": 400, "val": 250}
MOST_PER_PERSON = 8
BORDER = 24  # pixels around a tight crop, so that the face counts as whole


@cache
def _plugins() -> tuple[Any, Any]:
    return load_plugin("face", "retinaface", longest_side=160), load_plugin("privacy", "photo")


def _describe(path: Path) -> Array | None:
    """Of the picture's largest face, if the plugin would take it as a clear view."""
    detector, matcher = _plugins()
    margins = (BORDER, BORDER), (BORDER, BORDER), (0, 0)
    frame = Frame(0, np.pad(datasets.read_rgb(path), margins, "edge"))
    found = max(detector.detect_faces([frame])[0], key=lambda each: each.box.h, default=None)
    face = found and Face(frame, found.box, found.score, found.points)
    return matcher.describe([face])[0] if face and is_clear_view(face) else None


def _described(cache_file: Path, labels: Mapping[Path, str], most: int) -> dict[str, Array]:
    """For each label, the descriptors of its first `most` clear pictures."""
    if not cache_file.exists():
        rows: dict[str, list[Array]] = defaultdict(list)
        for path, label in labels.items():
            if len(rows[label]) < most and (descriptor := _describe(path)) is not None:
                rows[label].append(descriptor)
        cache_file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(cache_file, allow_pickle=False, **{k: np.array(v) for k, v in rows.items() if v})
    return dict(np.load(cache_file))


def fairface(work: Path, split: str) -> dict[str, Array]:
    """Different people of ten years and over, by race and gender."""
    folder = datasets.public("fairface")
    labels = {
        path: f"{row['race'].replace('_', ' ')}, {row['gender'].lower()}"
        for row in datasets.rows(folder / f"fairface_label_{split}.csv")
        if row["age"] not in CHILDREN and (path := folder / "fair_face" / row["file"]).exists()
    }
    return _described(work / f"fairface-{split}.npz", labels, PER_GROUP[split])


def lfw(work: Path, part: datasets.Part) -> dict[str, Array]:
    """By person, for those of whom LFW has four pictures or more."""
    paths = sorted(datasets.public("lfw/images").glob("*_[0-9][0-9][0-9][0-9].jpg"))
    names = {path: re.sub(r"_\d+$", "", path.stem) for path in paths}
    counts = Counter(names.values())
    labels = {path: name for path, name in names.items() if counts[name] >= 4}
    people = _described(work / "lfw.npz", labels, MOST_PER_PERSON)
    is_test = part == "test"
    return {n: rows for n, rows in people.items() if (datasets.part_of(n) == "test") == is_test}


def sittings(work: Path) -> dict[str, Array]:
    """The people of Pointing'04 within 30 degrees of frontal, by "person, sitting"."""
    folder = datasets.reference("data/pointing04")
    poses = sorted(datasets.rows(folder / "pose.csv"), key=_turn)
    labels = {folder / r["file"]: f"{r['person']}, {r['series']}" for r in poses if _turn(r) <= 30}
    return _described(work / "pointing.npz", labels, len(poses))


def _turn(row: Mapping[str, str]) -> float:
    return float(np.hypot(int(row["tilt"]), int(row["pan"])))
