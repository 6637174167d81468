"""Which captions belong to which face. Platforms put the name at the bottom left of a tile."""

from collections.abc import Sequence
from itertools import permutations

from engage_fw import Box

# How far a caption may start from its face's centre, in heights of the face, where the grid does
# not tell. The caption of the next tile to the left, or below, is about three times as far.
REACH_LEFT, REACH_DOWN = 3.2, 2.0
TILE_SHAPE = 9 / 16


def _in_one_row(first: Box, second: Box) -> bool:
    return abs(first.centre[1] - second.centre[1]) < max(first.h, second.h) / 2


def _tile_width(face: Box, captions: Sequence[Box]) -> float | None:
    """The step between captions side by side. A missed caption only ever makes one step longer."""
    steps = [
        b.x - a.x
        for a, b in permutations(captions, 2)
        if _in_one_row(a, b) and b.x - a.x > 1.5 * face.h
    ]
    return min(steps) if len(steps) >= 2 else None


def captions_of(face: Box, captions: Sequence[Box]) -> list[int]:
    """The lines of text that may be this face's name: in each row in reach, the nearest."""
    x, y = face.centre
    width = _tile_width(face, captions)
    left = 0.9 * width if width else REACH_LEFT * face.h
    down = 0.85 * TILE_SHAPE * width if width else REACH_DOWN * face.h
    near = [
        n for n, box in enumerate(captions) if 0 < x - box.x < left and 0 < box.centre[1] - y < down
    ]

    def is_another_tiles(box: Box) -> bool:
        others = (captions[n] for n in near)
        return any(
            _in_one_row(box, other) and other.x - (box.x + box.w) > 3 * box.h for other in others
        )

    return [n for n in near if not is_another_tiles(captions[n])]
