"""Which moments of a video stand for it."""

from itertools import pairwise

import numpy as np

from engage_fw import Span

OPENING_SHARE = 0.25


def segments(duration_s: float, count: int, opening: bool = False) -> list[Span]:
    """Equal parts of the whole video, or of its opening alone.

    The opening is a second for each part, as in the paper, but a quarter of the video at most.
    """
    end_s = min(count, duration_s * OPENING_SHARE) if opening else duration_s
    return [Span(*edges) for edges in pairwise(np.linspace(0, end_s, count + 1))]


def middle(span: Span) -> float:
    return (span.start_s + span.end_s) / 2
