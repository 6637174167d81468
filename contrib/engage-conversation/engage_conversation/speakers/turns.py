"""From features and where there is speech to turns, and the gaps between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from engage_conversation.features import FRAME_RATE, Array
from engage_conversation.speakers.bic import BLOCK, speakers_of
from engage_conversation.speakers.voices import Embeddings, voices_of
from engage_fw import Labelled, Span

LONGEST, SHORTEST_PART = 20 * FRAME_RATE, 4 * FRAME_RATE
NUDGE = FRAME_RATE // 4  # how far a boundary may move to a quiet moment
QUIET_SHARE = 0.25  # of speech: the silences between words, which say nothing of the voice


def _voiced_blocks(energy: Array, speaking: Array) -> Array:
    """Frame numbers, N x BLOCK. Quiet is judged locally, since voices differ in level."""
    frames = np.flatnonzero(speaking)
    if len(frames) < 2 * BLOCK:
        return np.zeros((0, BLOCK), int)
    above_usual = energy[frames] - uniform_filter1d(energy[frames], 3 * FRAME_RATE)
    voiced = frames[above_usual >= np.quantile(above_usual, QUIET_SHARE)]
    return np.reshape(voiced[: len(voiced) // BLOCK * BLOCK], (-1, BLOCK))


def _quietest(energy: Array, first: int, end: int) -> int:
    return first + int(uniform_filter1d(energy[first:end], 7).argmin())


def _short_parts(energy: Array, first: int, end: int) -> Iterator[tuple[int, int]]:
    while end - first > LONGEST:
        cut = _quietest(energy, first + SHORTEST_PART, min(first + LONGEST, end - SHORTEST_PART))
        yield first, cut
        first = cut
    yield first, end


def _by_bic(cepstra: Array, speaking: Array, speakers: int | None) -> tuple[Array, Array]:
    """Blocks of frame numbers, and the speaker of each."""
    frames = _voiced_blocks(cepstra[:, 0], speaking)
    if not len(frames):
        return frames, np.zeros(0, int)
    blocks = cepstra[frames, 1:]
    blocks -= blocks.mean((0, 1))
    blocks /= blocks.std((0, 1)) + 1e-6
    return frames, speakers_of(blocks, speakers)


def segments(
    cepstra: Array,
    speech: Iterable[Span],
    speakers: int | None = None,
    embeddings: Sequence[Embeddings] = (),
) -> list[Labelled]:
    """Stretches of one voice, none over 20 s, numbered in the order that voices first speak.

    Voices are told apart by the `embeddings` of the clips, or without those by the `cepstra`.
    """
    energy, speaking = cepstra[:, 0], np.zeros(len(cepstra), bool)
    for span in speech:
        speaking[round(span.start_s * FRAME_RATE) : round(span.end_s * FRAME_RATE)] = True
    speaking &= ~np.isnan(energy)
    if embeddings:
        middles, points = map(np.concatenate, zip(*embeddings, strict=True))
        frames, labels = middles[:, None], voices_of(points, speakers)
    else:
        frames, labels = _by_bic(cepstra, speaking, speakers)
    if not len(labels):
        return []
    changes = np.flatnonzero(np.diff(labels))
    energy = np.nan_to_num(energy, nan=-np.inf)
    cuts = [
        _quietest(energy, max(0, frames[n, -1] - NUDGE), frames[n + 1, 0] + NUDGE) for n in changes
    ]
    voices = np.where(
        speaking,
        labels[[0, *(changes + 1)]][
            np.searchsorted(np.sort(cuts), np.arange(len(energy)), "right")
        ],
        -1,
    )
    names: dict[int, str] = {}
    return [
        Labelled(
            start / FRAME_RATE,
            stop / FRAME_RATE,
            names.setdefault(voices[first], f"Speaker {len(names) + 1}"),
        )
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(voices)) + 1), len(voices)])
        if voices[first] >= 0
        for start, stop in _short_parts(energy, first, end)
    ]


def gaps(spans: Sequence[Span], duration_s: float) -> list[Span]:
    edges = [0, *(time for span in spans for time in (span.start_s, span.end_s)), duration_s]
    return [
        Span(start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start > 0.02
    ]
