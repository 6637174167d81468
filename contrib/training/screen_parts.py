"""What made-up screens are made of: people at cameras, slides, and pictures of other things."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from contrib import datasets
from contrib.datasets import Part
from engage_fw import open_recording
from engage_fw.crops import Array

HEIGHT, PAGES_A_DECK = 300, 8
MAKE_UP = ("ApplyEyeMakeup", "ApplyLipstick")  # UCF-101's classes of one person at a camera
SPORTS = {
    "train": ("Archery", "BalanceBeam", "BaseballPitch", "Basketball"),
    "tune": ("BasketballDunk",),
    "test": ("BandMarching",),
}
DECKS = {
    "train": ("slides/trailofbits/presentations", "slides/cncf"),
    "tune": ("slides/trailofbits/presentations", "slides/cncf"),
    "test": ("slides/rstudio-webinars",),
}


def _small(rgb: Array) -> Array:
    scale = min(1, HEIGHT / len(rgb))
    return cv2.resize(rgb, None, None, scale, scale, cv2.INTER_AREA)


def _middle_frame(video: Path) -> Array:
    source = open_recording(video, config=False, face="none")
    return _small(next(source.frames([source.recording.duration_s / 2]))[0].pixels)


def _ucf(kinds: tuple[str, ...], clips: str) -> list[Path]:
    folder = datasets.public("videos/data/UCF-101")
    return [path for kind in kinds for path in sorted(folder.glob(f"{kind}/*_c0{clips}.avi"))]


def _pages(deck: Path) -> Iterator[Array]:
    import pypdfium2

    pages = pypdfium2.PdfDocument(deck)
    for number in sorted({*np.linspace(0, len(pages) - 1, PAGES_A_DECK).astype(int).tolist()}):
        width, height = pages[number].get_size()
        if width > height:
            yield np.array(pages[number].render(HEIGHT / height).to_pil().convert("RGB"))


class Parts:
    """The test's people, decks and pictures are from other sets or splits than the training's."""

    def __init__(self, part: Part) -> None:
        self.part = part

    @cached_property
    def _photographs(self) -> dict[Path, Array]:
        faces = datasets.wider("val" if self.part == "test" else "train")
        own = (
            p
            for p in faces
            if self.part == "test" or (datasets.part_of(p.name) == "tune") == (self.part == "tune")
        )
        return {path: faces[path] for path in own}

    def _sitters(self) -> Iterator[Array]:
        """From photographs of one person, framed as a webcam would."""
        for path, faces in self._photographs.items():
            x, y, w, h = faces[0, :4].astype(int)
            if len(faces) == 1 and h > 70:
                rows = slice(max(0, y - h * 2 // 3), y + 2 * h)
                yield _small(datasets.read_rgb(path)[rows, max(0, x - 5 * w // 2) : x + 7 * w // 2])

    @cached_property
    def people(self) -> list[list[Array]]:
        """By set, so that a large one does not outweigh the others."""
        paths = [
            [p for p, pose in datasets.pointing(self.part).items() if abs(int(pose["tilt"])) <= 60][
                ::4
            ]
        ]
        sets = [list(self._sitters())]
        if self.part == "train":
            paths.append(sorted(datasets.public("lfw").glob("images/*_0001.jpg"))[::10])
            sets.append(list(map(_middle_frame, _ucf(MAKE_UP, "[13]"))))
        else:
            paths.append(datasets.pictures("yawdd", "dataset_noisy/*/*.jpg", self.part))
        if self.part == "test":
            sets.append(
                list(map(_middle_frame, sorted(datasets.reference("data/clips").glob("*.mpg"))))
            )
        return sets + [[_small(datasets.read_rgb(path)) for path in each] for each in paths]

    @cached_property
    def slides(self) -> list[Array]:
        decks = (
            d for folder in DECKS[self.part] for d in sorted(datasets.public(folder).rglob("*.pdf"))
        )
        own = (
            d
            for d in decks
            if self.part == "test" or (datasets.part_of(d.name) == "tune") == (self.part == "tune")
        )
        return [page for deck in own for page in _pages(deck)]

    @cached_property
    def others(self) -> list[list[Array]]:
        things = datasets.pictures("backgrounds", "*.JPEG", self.part)
        crowds = [path for path, faces in self._photographs.items() if faces[:, 3].max() < 70]
        pictures = ([_small(datasets.read_rgb(path)) for path in each] for each in (things, crowds))
        return [*pictures, list(map(_middle_frame, _ucf(SPORTS[self.part], "1")))]
