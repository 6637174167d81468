"""Bright text as pixels, before it is read."""

import cv2
import numpy as np

from engage_fw import Box, Frame
from engage_fw.crops import Array

STROKE_CONTRAST = 80


def ink(frame: Frame, box: Box) -> Array:
    """Thin, bright strokes, whatever moves behind them."""
    green = frame.pixels[(*box.slices, 1)]
    if not green.size:
        return np.zeros((1, 1), np.uint8)
    return cv2.morphologyEx(
        np.ascontiguousarray(green), cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8)
    )


def same_ink(before: Array, after: Array, least: float) -> bool:
    if before.shape != after.shape or not after.any():
        return False
    return bool(cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED)[0, 0] > least)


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
