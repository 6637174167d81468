"""The whoops and whistles that a crowd adds to its applause."""

from functools import cache

import numpy as np
from scipy import fft

from contrib.training.loop import Rng
from contrib.training.webcam import log_uniform
from engage_fw import SAMPLE_RATE
from engage_fw.crops import Array

LENGTH = 2**16
VOWELS = ((800, 1250, 2700), (600, 1000, 2600), (400, 850, 2500), (650, 1900, 2700))  # formants


def _call(rng: Rng, hertz: float, is_whistle: bool) -> Array:
    """One rising and falling tone at a random time."""
    length = int(LENGTH * (rng.uniform(0.1, 0.4) if is_whistle else rng.uniform(0.3, 0.95)))
    along = np.linspace(0, 1, length)
    arc = np.sin(np.pi * along ** rng.uniform(0.4, 1)).clip(0) ** 0.5
    wobble = np.interp(along, np.linspace(0, 1, 40), rng.normal(0, 0.01, 40))
    phase = np.cumsum(hertz * (1 + rng.uniform(0.05, 0.35) * (arc - 1) + wobble)) / SAMPLE_RATE
    wave = (
        np.sin(2 * np.pi * phase) if is_whistle else phase % 1 - 0.5 + rng.normal(0, 0.06, length)
    )
    start = rng.integers(LENGTH - length)
    return np.pad(wave * arc * rng.uniform(0.2, 1), (start, LENGTH - length - start))


@cache
def cheer(number: int) -> Array:
    """Four seconds of a few voices or of many, at unit level."""
    rng, hertz = np.random.default_rng(number), np.linspace(0, SAMPLE_RATE / 2, LENGTH // 2 + 1)
    samples = np.zeros(LENGTH)
    for formants in rng.choice(VOWELS, 2) * rng.uniform(0.85, 1.25, (2, 1)):
        voices = sum(
            _call(rng, log_uniform(rng, 170, 900), False) for _ in range(rng.choice([1, 3, 8, 15]))
        )
        throat = sum(
            0.6**n / (1 + ((hertz - centre) / 160) ** 2) for n, centre in enumerate(formants)
        )
        samples += fft.irfft(fft.rfft(voices) * throat)
    samples /= samples.std()
    for _ in range(rng.choice([0, 0, 1, 3])):
        samples += 1.5 * _call(rng, rng.uniform(1800, 3800), True)
    return samples.astype(np.float32)
