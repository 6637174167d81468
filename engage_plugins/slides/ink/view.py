"""One look at the shared screen, and whether a later look shows another slide."""

from collections.abc import Iterable

import cv2
import numpy as np

from engage_fw import Box, Frame
from engage_fw.crops import Array

# The whole frame is shrunk to one grid, so that views can be compared wherever the screen lies.
COLUMNS, ROWS, CELL = 64, 36, 8
INK = 5.0  # grey levels of fine detail, in a cell with text or a drawing
SAME = 0.7  # the correlation of a cell's detail in two views, which dimming and noise leave high
NOISE = 12  # grey levels
DRAWN = 0.45  # the share of plain background around text and drawings
TOP, BOTTOM = 0.07, 0.11  # the shares of the screen in which toolbars and subtitles come and go
POINTER = 4  # cells across
LARGEST_OVERLAY = 0.12  # of the screen
LEAST_INK = 6  # cells
LOST_SHARE, LOST_CELLS = 0.2, 40  # either is enough for a new slide


def _per_cell(values: Array) -> Array:
    return cv2.resize(values.astype(np.float32), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)


def _cells_of(boxes: Iterable[Box], frame: Frame) -> Array:
    across, down = COLUMNS / frame.width, ROWS / frame.height
    cells = np.zeros((ROWS, COLUMNS), bool)
    for box in boxes:
        cells[Box(box.x * across, box.y * down, box.w * across, box.h * down).slices] = True
    return cells


def _patches(cells: Array) -> list[tuple[Box, int]]:
    """Each group of touching cells: its bounds, and how many cells it has."""
    _, _, groups, _ = cv2.connectedComponentsWithStats(cells.astype(np.uint8))
    return [(Box(*group[:4]), group[4]) for group in groups[1:]]


class View:
    """The cells of a screen that no camera or blanking covers, and the ink in them."""

    def __init__(self, frame: Frame, screen: Box, cameras: Iterable[Box]) -> None:
        size = COLUMNS * CELL, ROWS * CELL
        grey = cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY)
        while grey.shape[1] >= 2 * size[0] and grey.shape[0] >= 2 * size[1]:
            grey = cv2.pyrDown(grey)
        self._grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(self._grey.astype(np.float32), (0, 0), 0.7)
        self._detail = smooth - cv2.blur(smooth, (7, 7))
        self._energy = _per_cell(self._detail**2)

        covered = _cells_of(cameras, frame)
        if frame.blanked is not None:
            covered |= _per_cell(frame.blanked[::4, ::4]) > 0
        covered = cv2.dilate(covered.astype(np.uint8), np.ones((3, 3))) > 0
        self._open = _cells_of([screen.grown(-0.02, -TOP, -BOTTOM)], frame) & ~covered
        self._ink = self._open & (self._energy > INK**2)

        tones = self._grey[CELL // 2 :: CELL, CELL // 2 :: CELL][self._open]
        ground = float(np.bincount(tones, minlength=1).argmax())
        plain = _per_cell(np.abs(self._grey - np.float32(ground)) < NOISE)
        self._drawn = cv2.blur(plain, (3, 3)) > DRAWN
        self._still = np.zeros_like(self._open)

    @property
    def ink(self) -> int:
        """The number of cells that hold something."""
        return int(self._ink.sum())

    @property
    def is_blank(self) -> bool:
        return self.ink < LEAST_INK

    @property
    def may_be_a_slide(self) -> bool:
        """False for a film or a camera, whose picture neither is drawn nor stands still."""
        return bool((self._ink & (self._drawn | self._still)).sum() > self.ink / 2)

    def continues(self, earlier: "View") -> bool:
        """Whether this is the earlier view's slide. It also notes which cells have stood still.

        Bullets that appear add ink, so only ink that vanishes speaks for a new slide. Moving
        pictures lose ink all the time, so theirs counts only once it has stood still.
        """
        shared = _per_cell(self._detail * earlier._detail)
        kept = shared > SAME * np.sqrt(self._energy * earlier._energy) + 1e-3
        seen = earlier._ink & self._open
        lost = seen & ~kept
        self._still = seen & kept
        if not earlier.may_be_a_slide:
            return bool(self._still.sum() > seen.sum() / 2)
        lost &= (earlier._drawn | earlier._still) & ~self._overlays(earlier)
        near = cv2.dilate(lost.astype(np.uint8), np.ones((2, 3), np.uint8))
        for box, _ in _patches(near):
            if max(box.w - 2, box.h - 1) <= POINTER:
                lost[box.slices] = False
        is_new = lost.sum() >= min(max(LOST_SHARE * seen.sum(), LEAST_INK), LOST_CELLS)
        return not is_new and bool(self._still.any())

    def _overlays(self, earlier: "View") -> Array:
        """Where a small opaque thing came or went, such as a menu or a camera's thumbnail."""
        changed = _per_cell(cv2.absdiff(self._grey, earlier._grey) > NOISE) > 0.8
        solid = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_OPEN, np.ones((1, 5)))
        overlays = np.zeros_like(changed)
        for box, cells in _patches(solid):
            if box.w * box.h < min(2 * cells, LARGEST_OVERLAY * self._open.sum()):
                overlays[Box(box.x - 1, box.y - 1, box.w + 2, box.h + 2).slices] = True
        return overlays
