"""Finding how much later one recording started than another, from the sound that they share."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage, signal

from engage_conversation.features import BANDS, FRAME_RATE, Array, in_order, mel_decibels
from engage_fw import Clip, EngageError

GROUPS = 10
LEAST_OVERLAP_S, PEAK_WIDTH_S = 1.5, 0.3
SURENESS, LEAD = 7.0, 1.4  # standard deviations of the best offset, and its factor over the next


def onsets(clips: Iterable[Clip]) -> Array:
    """Frames x GROUPS: how each band's level changes, which two microphones agree on."""
    levels = {
        clip.start_s: mel_decibels(clip).reshape(-1, GROUPS, BANDS // GROUPS).mean(2)
        for clip in clips
    }
    whole = np.nan_to_num(in_order(levels, GROUPS), nan=-100)
    change = np.tanh((whole - ndimage.uniform_filter1d(whole, 9, axis=0)) / 4)
    return np.asarray((change - change.mean(0)) / (change.std(0) + 1e-6))


def offset_s(first: Array, second: Array) -> float:
    """The first recording's time at which the second starts. Negative if the second was earlier."""
    agreement = sum(signal.fftconvolve(a, b[::-1]) for a, b in zip(first.T, second.T, strict=True))
    lags = np.arange(1 - len(second), len(first))
    overlap = np.minimum(len(first), lags + len(second)) - np.maximum(lags, 0)
    enough = overlap >= LEAST_OVERLAP_S * FRAME_RATE
    scores, lags = (agreement / np.sqrt(overlap))[enough], lags[enough]
    if len(scores):
        best = scores.argmax()
        others = scores[np.abs(lags - lags[best]) > PEAK_WIDTH_S * FRAME_RATE]
        if len(others) and scores[best] > max(SURENESS * others.std(), LEAD * others.max()):
            return float(lags[best] / FRAME_RATE)
    raise EngageError(
        "the two recordings share no sound that fixes their offset; if you know it, set offset_s"
    )
