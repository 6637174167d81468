"""Reading a slide's title: its largest line of text near the top, and the lines that go with it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from engage_fw import Box
from engage_fw.crops import Array

SEARCH_WIDTH = 640  # pixels, at which titles are still found
LEAST_SCORE = 0.8
HEIGHT_AT_BOTTOM = 0.2  # what a line's height counts for there, against 1 at the top
AS_PROMINENT = 0.85
ALIKE = 0.75  # the ratio of the heights of two lines in one size of type
SAME_COLOUR = 60  # levels of red, green or blue
SMALL, UNCHANGED = 0.05, 5  # a share of the slide's height, and a mean difference in levels
MOST_TRIES, MOST_LINES = 4, 3


def _goes_with(line: Box, other: Box) -> bool:
    """Whether two pieces of text are in one size, and beside or right above each other."""
    height = min(line.h, other.h)
    across = max(line.x, other.x) - min(line.x + line.w, other.x + other.w)
    down = max(line.y, other.y) - min(line.y + line.h, other.y + other.h)
    is_near = across < (1.5 * height if down < -height / 2 else 0) and down < 0.3 * height
    return is_near and height > ALIKE * max(line.h, other.h)


def _is_fixture(line: Box, pixels: Array, earlier: Array | None) -> bool:
    """Small text that outlasts a slide, such as a window's menu or a footer."""
    if earlier is None or earlier.shape != pixels.shape or line.h > SMALL * len(pixels):
        return False
    return bool(cv2.absdiff(pixels[line.slices], earlier[line.slices]).mean() < UNCHANGED)


def _colour_of(line: Box, picture: Array) -> Array:
    """That of the tenth of its pixels which differ most from the background."""
    pixels = picture[line.slices].reshape(-1, 3)
    contrast = np.abs(pixels - np.median(pixels, 0)).sum(1)
    return np.asarray(pixels[contrast >= np.quantile(contrast, 0.9)].mean(0))


def _title_around(first: Box, lines: Sequence[Box], picture: Array) -> list[Box]:
    """The pieces of text that hang together with `first`, in reading order."""
    block, colour = [first], _colour_of(first, picture)

    def is_alike(line: Box) -> bool:
        """The text under a title may be nearly as large, but then it has another colour."""
        is_beside = abs(line.centre[1] - first.centre[1]) < first.h / 2
        return is_beside or np.abs(_colour_of(line, picture) - colour).max() < SAME_COLOUR

    for member in block:
        block += [n for n in lines if n not in block and _goes_with(member, n) and is_alike(n)]
    rows: list[list[Box]] = []
    for line in sorted(block, key=lambda line: line.centre[1]):
        if not rows or line.centre[1] > rows[-1][0].y + rows[-1][0].h:
            rows.append([])
        rows[-1].append(line)
    if len(rows) > MOST_LINES:  # a paragraph or a list
        del rows[1:]
    return [line for row in rows for line in sorted(row, key=lambda line: line.x)]


class TitleReader:
    def __init__(self) -> None:
        from rapidocr import RapidOCR

        self._ocr = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Det.limit_side_len": SEARCH_WIDTH,
            }
        )

    def read(self, pixels: Array, earlier: Array | None = None) -> str | None:
        """The title in an RGB picture of a slide. `earlier` is one of the slide before."""
        picture = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        lines = [line for line in self._lines(picture) if not _is_fixture(line, pixels, earlier)]

        def prominence(line: Box) -> float:
            return line.h * (1 - (1 - HEIGHT_AT_BOTTOM) * line.centre[1] / len(picture))

        # The heights are rough, so the topmost of the lines that stand out about alike is first.
        enough = AS_PROMINENT * max(map(prominence, lines), default=0)
        ranked = sorted(lines, key=lambda line: (-min(prominence(line), enough), line.y))
        for first in ranked[:MOST_TRIES]:
            pieces = _title_around(first, lines, picture)
            title = " ".join(self._text(picture, line) for line in pieces).strip()
            if sum(map(str.isalpha, title)) >= 2:
                return title
        return None

    def _lines(self, picture: Array) -> Iterator[Box]:
        scale = min(1, SEARCH_WIDTH / max(picture.shape))
        if min(picture.shape[:2]) * scale < 32:
            return
        small = cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA)
        found = self._ocr(small, use_det=True, use_cls=False, use_rec=False).boxes
        for corners in () if found is None else np.divide(found, scale):
            line = Box(*corners.min(0), *np.ptp(corners, axis=0))
            if line.w > line.h:
                yield line

    def _text(self, picture: Array, line: Box) -> str:
        read = self._ocr(picture[line.slices].copy(), use_det=False, use_cls=False, use_rec=True)
        return str(read.txts[0]).strip() if read.txts and read.scores[0] >= LEAST_SCORE else ""
