"""Whether a cleared face is still in its place between two sampled frames. Tiles may have moved."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from engage_fw.records.faces import Detection, Face
from engage_fw.records.frames import Box, Frame, Layout, Tile

SAME_PLACE = 0.2  # intersection over union of a face in two sampled frames
SAME_LETTERS = 0.8  # correlation


def _tile_of(face: Face) -> Tile | None:
    return (face.frame.layout or Layout()).tile_of(face.box)


def surroundings(face: Face) -> Box:
    around, tile = face.box.grown(0.5, 0.5, 0.5), _tile_of(face)
    return around.within(tile.box) if tile else around


def _has_caption(box: Box, admitted: Frame, other: Frame) -> bool:
    """Whether the other frame has the same thin strokes there, as far as they were not blanked."""
    greens = [frame.pixels[box.slices][..., 1] for frame in (admitted, other)]
    if admitted.pixels.shape != other.pixels.shape or not greens[0].size:
        return False
    seen = ... if admitted.blanked is None else ~admitted.blanked[box.slices]
    kernel = np.ones((max(3, len(greens[0]) // 4) | 1,) * 2, np.uint8)
    before, after = (
        cv2.morphologyEx(green, cv2.MORPH_TOPHAT, kernel)[seen].ravel().astype(float)
        for green in greens
    )
    return bool(before @ after >= SAME_LETTERS * np.linalg.norm(before) * np.linalg.norm(after + 1))


def stays(face: Face, sides: Sequence[Mapping[int, Detection]], between: Frame) -> bool:
    """It must be there in the sampled frames on both `sides`, and its caption in this one."""
    tile = _tile_of(face)
    return (
        len(sides) == 2
        and all(face.track in s and s[face.track].box.iou(face.box) > SAME_PLACE for s in sides)
        and (not tile or not tile.caption or _has_caption(tile.caption, face.frame, between))
    )
