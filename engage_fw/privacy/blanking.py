"""Making pixels disappear. The result is always a copy, with no way back to the original."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from engage_fw.records.frames import BLANK, Box, Frame


def blanked(frame: Frame, boxes: Sequence[Box]) -> Frame:
    if not boxes:
        return frame
    pixels = frame.pixels.copy()
    for box in boxes:
        pixels[box.slices] = BLANK
    return evolve(frame, pixels=pixels)


def blanked_except(frame: Frame, boxes: Sequence[Box]) -> Frame:
    pixels = np.full_like(frame.pixels, BLANK)
    for box in boxes:
        pixels[box.slices] = frame.pixels[box.slices]
    return evolve(frame, pixels=pixels)


def without_people(frame: Frame, hidden: Sequence[Box], shown: Sequence[Box]) -> Frame:
    """Blank the head and shoulders around each hidden face.

    A shown face is spared the shoulders, but a hidden head wins wherever the two meet.
    """
    if not hidden:
        return frame
    pixels = frame.pixels.copy()
    for box in hidden:
        pixels[box.grown(sides=0.7, above=0.5, below=0.8).slices] = BLANK
    for box in shown:
        pixels[box.slices] = frame.pixels[box.slices]
    for box in hidden:
        pixels[box.grown(sides=0.2, above=0.25, below=0.1).slices] = BLANK
    return evolve(frame, pixels=pixels)
