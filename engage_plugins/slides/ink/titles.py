"""Reading a slide's title: its largest line of text near the top, and the lines that go with it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from engage_fw import Box
from engage_fw.crops import Array

SEARCH_WIDTH = 640  # pixels, at which titles are still found
LEAST_SCORE = 0.8
HEIGHT_AT_BOTTOM = 0.2  # what a line's height counts for there, against 1 at the top
ALIKE = 0.75  # the ratio of the heights of two lines in one size of type
SAME_COLOUR = 60  # levels of red, green or blue
MOST_TRIES, MOST_LINES = 4, 3


def _goes_with(line: Box, other: Box) -> bool:
    """Whether two pieces of text are in one size, and beside or right above each other."""
    height = min(line.h, other.h)
    across = max(line.x, other.x) - min(line.x + line.w, other.x + other.w)
    down = max(line.y, other.y) - min(line.y + line.h, other.y + other.h)
    is_near = across < (1.5 * height if down < -height / 2 else 0) and down < 0.3 * height
    return is_near and height > ALIKE * max(line.h, other.h)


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

    def read(self, pixels: Array) -> str | None:
        """The title in an RGB picture of a slide."""
        picture = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        lines = list(self._lines(picture))

        def prominence(line: Box) -> float:
            return line.h * (1 - (1 - HEIGHT_AT_BOTTOM) * line.centre[1] / len(picture))

        for first in sorted(lines, key=prominence, reverse=True)[:MOST_TRIES]:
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
