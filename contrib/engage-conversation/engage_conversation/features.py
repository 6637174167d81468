"""Spectral features of sound, a hundred frames a second."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from engage_fw import SAMPLE_RATE, Clip

Array = NDArray[Any]
FRAME_RATE, WINDOW, BANDS, CEPSTRA = 100, 512, 40, 20
HOP = SAMPLE_RATE // FRAME_RATE


@cache
def _mel_filters(window: int) -> Array:
    from librosa.filters import mel

    return np.asarray(mel(sr=SAMPLE_RATE, n_fft=window, n_mels=BANDS))


def mel_power(clip: Clip, window: int = WINDOW) -> Array:
    """Frames x BANDS, for the clip without its context. `window` is in samples."""
    first, count = round(clip.lead_s * SAMPLE_RATE), round(clip.duration_s * FRAME_RATE)
    padded = np.pad(clip.samples, (window // 2, window + HOP))[first:]
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::HOP][:count]
    power = np.abs(fft.rfft(frames * np.hanning(window + 1)[:-1].astype(np.float32))) ** 2
    return np.asarray(power @ _mel_filters(window).T)


def mel_decibels(clip: Clip) -> Array:
    return np.asarray(10 * np.log10(np.maximum(mel_power(clip), 1e-10)))


def mfcc(clip: Clip) -> Array:
    """What `librosa.feature.mfcc` gives, without its first call's wait for numba to compile."""
    return np.asarray(fft.dct(mel_decibels(clip), norm="ortho")[:, :CEPSTRA].copy())


def in_order(parts: dict[float, Array], width: int) -> Array:
    """The features of clips, by their start, as one array. Where there was no sound it is NaN."""
    starts = {round(start_s * FRAME_RATE): part for start_s, part in parts.items()}
    whole = np.full(
        (max((first + len(part) for first, part in starts.items()), default=0), width),
        np.nan,
        np.float32,
    )
    for first, part in starts.items():
        whole[first : first + len(part)] = part
    return whole
