"""Upper bodies from the public picture sets, with what their teachers see in them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from contrib import datasets
from contrib.training import packs
from contrib.training.packs import Sample
from engage_fw.crops import Array
from engage_plugins.face.retinaface.detector import Found, find_faces
from engage_plugins.face.retinaface.network import RetinaFace
from engage_plugins.face.retinaface.plugin import RetinaFaceDetector

FACE_HEIGHT, REACH = 64, 3  # stored pixels of a face, and the face heights kept on each side
SMALLEST_FACE = 26
YAWDD_SIZE = (640, 480)  # both yawn sets hold frames of YawDD, which is kept for measuring
DESK_ACTIONS = (
    *("calling", "clapping", "dancing", "drinking", "eating", "laughing", "listening_to_music"),
    *("sitting", "sleeping", "texting", "using_laptop"),
)


@cache
def _detector() -> RetinaFace:
    plugin = RetinaFaceDetector()
    plugin.load()
    return plugin.network


def cut_out(rgb: Array, box: Array, points: Array) -> Sample:
    centre, reach = box[:2] + box[2:] / 2, REACH * box[3]
    (left, top), (right, bottom) = np.array([centre - reach, centre + reach]).clip(0).astype(int)
    scale = min(1, FACE_HEIGHT / box[3])
    crop = cv2.resize(rgb[top:bottom, left:right], None, None, scale, scale, cv2.INTER_AREA)
    return {
        "content": cv2.imencode(".jpg", crop[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[
            1
        ].tobytes(),
        "box": (box - [left, top, 0, 0]) * scale,
        "points": (points - [left, top]) * scale,
    }


def _upright(rgb: Array, side: int) -> tuple[Array, Found]:
    """A picture that may have been stored upside down, turned so that its face is found best."""
    views = [(view, find_faces(_detector(), view, side, 0.5)) for view in (rgb, rgb[::-1].copy())]
    return max(views, key=lambda view: view[1].scores.max(initial=0))


def _people(
    pictures: Iterable[tuple[Path, str]], side: int = 256, most: int = 1, flipped: bool = False
) -> Iterator[Sample]:
    """The `most` largest faces of each picture. Its label is for a face that stands out."""
    for path, label in pictures:
        rgb = datasets.read_rgb(path)
        rgb, found = (
            _upright(rgb, side) if flipped else (rgb, find_faces(_detector(), rgb, side, 0.5))
        )
        heights = found.boxes[:, 3]
        for index in np.argsort(-heights)[:most]:
            if heights[index] >= SMALLEST_FACE:
                is_alone = (heights > 0.6 * heights[index]).sum() == 1
                yield {
                    **cut_out(rgb, found.boxes[index], found.points[index]),
                    "label": label if is_alone else "",
                    "part": datasets.part_of(path.name.split(".rf.")[0]),
                }


def _actions() -> Iterator[Sample]:
    return _people(each for each in datasets.actions().items() if each[1] in DESK_ACTIONS)


def _unlabelled(name: str, pattern: str, step: int = 1, **options: int) -> Iterator[Sample]:
    paths = sorted(datasets.public(name).glob(pattern))[::step]
    return _people(((path, "") for path in paths), **options)  # type: ignore[arg-type]


def _yawns() -> Iterator[Sample]:
    def others(name: str, pattern: str) -> list[Path]:
        paths = sorted(datasets.public(name).glob(pattern))
        # The first set has several altered copies of a picture, named alike up to ".rf.".
        once = {path.name.split(".rf.")[0] + path.parent.name: path for path in paths}
        return [path for path in once.values() if Image.open(path).size != YAWDD_SIZE]

    mixed = others("yawns", "dataset/*_v5/*/images/*.jpg")
    yield from _people(((path, "") for path in mixed), flipped=True)
    yield from _people(
        (path, path.parent.name) for path in others("yawns-more", "datasets/*/*/*.*")
    )


SOURCES: dict[str, Callable[[], Iterator[Sample]]] = {
    "yawns": _yawns,
    "actions": _actions,
    "wider": partial(_unlabelled, "wider", "data/WIDER_train/images/*/*.jpg", side=384, most=2),
    "hagrid": partial(_unlabelled, "hagrid", "data/*/images/*/*.*g"),
    "gestures": partial(_unlabelled, "gestures", "dataset/photos/*/*/*_org.jpg", 16, side=512),
}


def pack(work: Path, source: str) -> Path:
    """Samples with the `box` and five `points` of a face, a `label` or "", and their `part`."""
    path = work / f"people-{source}.npz"
    if not path.exists():
        packs.cached(path, SOURCES[source])
    return path
