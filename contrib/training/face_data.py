"""Crops of single faces from the public picture sets, with their teachers' labels."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from contrib import datasets
from contrib.training import packs, teachers
from contrib.training.packs import Sample
from engage_fw.crops import Array
from engage_plugins.face.retinaface.detector import find_faces, look, merge

FACE_SIDE, CONTEXT = 72, 1.8  # stored pixels of a face, and how much around it is kept


def _some(paths: Iterable[Path], count: int) -> list[Path]:
    return random.Random(0).sample(sorted(paths), count)


# Sets of one face a picture, with the side that makes that face about 80 pixels.
PORTRAITS: dict[str, tuple[Callable[[], Iterable[Path]], int]] = {
    "cfp": (lambda: sorted(datasets.public("cfp").glob("cfp-dataset/Data/Images/**/*.jpg")), 112),
    "utkface": (lambda: _some(datasets.pictures("utkface", "data/*.jpg", "train"), 7000), 80),
    "lfw": (lambda: _some(datasets.public("lfw").glob("images/*.jpg"), 6000), 80),
    "masked": (lambda: datasets.pictures("masks", "dataset/with_mask/*", "train"), 128),
    "unmasked": (lambda: datasets.pictures("masks", "dataset/without_mask/*", "train"), 128),
    "pointing": (lambda: datasets.pointing("train"), 192),
}


def _cut_out(rgb: Array, box: Array, points: Array, quality: int = 80) -> Sample:
    centre, reach = box[:2] + box[2:] / 2, CONTEXT * box[2:].max() / 2
    (left, top), (right, bottom) = (
        (centre - reach).clip(0).astype(int),
        (centre + reach).astype(int),
    )
    scale = min(1, FACE_SIDE / box[2:].max())
    crop = cv2.resize(rgb[top:bottom, left:right], None, None, scale, scale, cv2.INTER_AREA)
    return {
        "content": packs.encoded(crop, quality),
        "box": (box - [left, top, 0, 0]) * scale,
        "points": (points - [left, top]) * scale,
    }


def _main_faces(paths: Iterable[Path], side: int) -> Iterator[tuple[Path, Array, Array, Array]]:
    teacher = teachers.retinaface()
    for path in paths:
        rgb = datasets.read_rgb(path)
        if rgb.ndim == 3:
            found = merge(look(teacher, rgb, side / min(rgb.shape[:2]), 0.3))
            if len(found.scores):
                main = np.argmax(found.scores * found.boxes[:, 3])
                yield path, rgb, found.boxes[main], found.points[main]


def _portraits(name: str) -> Iterator[Sample]:
    paths, side = PORTRAITS[name]
    for _, rgb, box, points in _main_faces(paths(), side):
        yield _cut_out(rgb, box, points)


def _wider() -> Iterator[Sample]:
    teacher = teachers.retinaface()
    for path in datasets.wider("train"):
        rgb = datasets.read_rgb(path)
        found = find_faces(teacher, rgb, 800, 0.8)
        for box, points in zip(found.boxes, found.points, strict=True):
            if box[3] >= 36:
                yield _cut_out(rgb, box, points)


def _fer(part: datasets.Part) -> Iterator[Sample]:
    votes = datasets.ferplus(part)
    for path, rgb, box, points in _main_faces(votes, 80):
        yield {**_cut_out(rgb, box, points, 88), "votes": votes[path]}


SOURCES: dict[str, Callable[[], Iterator[Sample]]] = {
    **{name: partial(_portraits, name) for name in PORTRAITS},
    "wider": _wider,
    "fer": partial(_fer, "train"),
    "fer-tune": partial(_fer, "tune"),
}


def faces(work: Path, source: str) -> list[Sample]:
    """Samples with `rgb`, and the `box` and five `points` of the face in it."""
    samples = packs.cached(work / f"faces-{source}.npz", SOURCES[source])
    return [{**sample, "rgb": packs.decoded(sample["content"])} for sample in samples]


def faces_with_pose(work: Path, source: str) -> list[Sample]:
    samples = faces(work, source)
    poses = packs.cached(
        work / f"pose-{source}.npz",
        lambda: (
            {"content": b"", "pose": teachers.steady_pose(s["rgb"], s["box"])} for s in samples
        ),
    )
    return [{**s, "pose": each["pose"]} for s, each in zip(samples, poses, strict=True)]


def faces_with_mesh(work: Path, source: str) -> list[Sample]:
    samples = faces(work, source)
    labels = teachers.mediapipe(work / f"faces-{source}.npz")
    return [{**s, **{k: v[index] for k, v in labels.items()}} for index, s in enumerate(samples)]
