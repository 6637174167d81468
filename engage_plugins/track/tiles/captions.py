"""The name captions of tiles, as pixels. When one changes, the tile has a new owner."""

import cv2
import numpy as np
from attrs import define

from engage_fw import Box, Frame
from engage_fw.crops import Array

STROKE_CONTRAST = 80
FEWEST_STROKES = 4  # across a name; the edge of a collar or a shelf has one or two
SAME_INK = 0.75  # correlation; two names in the same font reach about 0.4


def ink(frame: Frame, box: Box) -> Array:
    """Thin, bright strokes, whatever moves behind them."""
    green = frame.pixels[(*box.slices, 1)]
    if not green.size:
        return np.zeros((1, 1), np.uint8)
    return cv2.morphologyEx(
        np.ascontiguousarray(green), cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8)
    )


def same_ink(before: Array, after: Array, least: float = SAME_INK) -> bool:
    if before.shape != after.shape or not after.any():
        return False
    return bool(cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED)[0, 0] > least)


@define(eq=False)
class Caption:
    box: Box
    strokes: Array
    is_overlay: bool = False  # seen twice without moving a pixel, unlike print on a shirt

    @property
    def is_lettering(self) -> bool:
        inked = self.strokes > self.strokes.max() / 2
        return bool(np.diff(inked, prepend=False, append=False).sum(1).max() >= 2 * FEWEST_STROKES)

    def is_in(self, frame: Frame) -> bool:
        return same_ink(self.strokes, ink(frame, self.box))


def bright_lines(frame: Frame, area: Box) -> list[Box]:
    """Where an area seems to have a line of bright text."""
    rows, columns = area.slices
    strokes = (ink(frame, area) > STROKE_CONTRAST).view(np.uint8)
    lines = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 19), np.uint8))
    outlines, _ = cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        Box(columns.start + x, rows.start + y, w, h)
        for x, y, w, h in map(cv2.boundingRect, outlines)
        if 6 <= h <= 48 and w >= 2 * h
    ]


def captions_below(frame: Frame, face: Box) -> list[Caption]:
    """Bright text where platforms put a name: under the face, and from its left."""
    x, y = face.centre
    area = Box(x - 2.8 * face.h, y, 3.5 * face.h, 2 * face.h)
    candidates = (Caption(box, ink(frame, box)) for box in bright_lines(frame, area))
    return [caption for caption in candidates if caption.is_lettering][:8]
