"""Laughter that is built from one syllable, since few recordings of it are free."""

import numpy as np
from scipy import ndimage, signal

from contrib.training.loop import Rng
from contrib.training.strikes import LENGTH, at_speed
from contrib.training.webcam import log_uniform
from engage_fw import SAMPLE_RATE
from engage_fw.crops import Array

VOWEL_SAMPLES = 2400


def _breathed(rng: Rng, vowel: Array, length: int) -> Array:
    """Noise in the vowel's timbre: the h of a ha."""
    timbre = ndimage.gaussian_filter1d(np.abs(np.fft.rfft(np.diff(vowel), 2048)), 15)
    breath = signal.fftconvolve(rng.standard_normal(length), np.fft.fftshift(np.fft.irfft(timbre)))
    return np.asarray(breath[1024:][:length] / (breath.std() + 1e-9))


def laugh(rng: Rng, voice: Array) -> Array:
    """Bouts in which a loud vowel of the voice is repeated, and falls in pitch and level."""
    voice = np.pad(voice, VOWEL_SAMPLES)
    power = ndimage.uniform_filter1d(np.square(voice), VOWEL_SAMPLES)
    centre = max(rng.integers(len(voice), size=12), key=power.__getitem__)
    vowel = voice[max(0, centre - VOWEL_SAMPLES // 2) :][:VOWEL_SAMPLES]
    vowel = vowel / (vowel.std() + 1e-6)
    pace_s, breathiness = rng.uniform(0.15, 0.26), log_uniform(rng, 0.05, 0.7)
    parts = []
    for _ in range(rng.integers(1, 4)):
        count, first = rng.integers(5, 13), rng.uniform(1.05, 1.6)
        speeds = np.geomspace(first, first * rng.uniform(0.7, 1), count)
        for speed, level in zip(speeds, np.geomspace(1, rng.uniform(0.2, 1), count), strict=True):
            call = at_speed(vowel, speed * rng.lognormal(0, 0.04))
            call = call * np.sin(np.pi * np.linspace(0, 1, len(call)) ** 0.6)
            length = max(len(call), int(pace_s * rng.lognormal(0, 0.1) * SAMPLE_RATE))
            breath = _breathed(rng, vowel, length) * np.hanning(length) ** 0.5 * breathiness
            parts.append((np.pad(call, (length - len(call), 0)) + breath) * level)
        parts.append(np.zeros(rng.integers(2000, 8000)))
    return np.asarray(0.2 * np.concatenate(parts)[:LENGTH], np.float32)
