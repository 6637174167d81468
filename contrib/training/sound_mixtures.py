"""Made-up stretches of an event's sound, with what is heard in each step."""

from functools import cache

import cv2
import numpy as np
from scipy import fft, ndimage

from contrib.training.cheers import cheer
from contrib.training.loop import Rng
from contrib.training.webcam import log_uniform
from engage_fw import SAMPLE_RATE
from engage_plugins.crops import Array
from engage_plugins.densenet.network import HOP, LABELS, STEP_SAMPLES, WINDOW_STEPS

LENGTH = WINDOW_STEPS * STEP_SAMPLES
PADDED = 2**17
HERTZ = np.linspace(1, SAMPLE_RATE / 2, PADDED // 2 + 1)
VARIETY = 300  # rooms, microphones and noises are slow to make, so each is used again
DISTRACTORS = {
    "typing": 0.2,
    "patter": 0.2,
    "knocks": 0.15,
    "throat": 0.12,
    "music": 0.13,
    "other": 0.2,
}
BRIDGED_HOPS = {"speech": 25, "applause": 40, "laughter": 25}


def _noise(rng: Rng, length: int) -> Array:
    return rng.standard_normal(length, np.float32)


def _levels(samples: Array) -> Array:
    return np.asarray(np.sqrt(np.square(samples.reshape(-1, HOP)).mean(1)))


@cache
def _microphone(number: int) -> Array:
    """A smooth, random frequency response."""
    knots = np.random.default_rng(number).normal(0, 4, 8)
    decibels = np.interp(np.linspace(0, 1, len(HERTZ)) ** 0.5, np.linspace(0, 1, 8), knots)
    return np.asarray(10 ** (decibels / 20), np.float32)


@cache
def _room(number: int) -> Array:
    rng = np.random.default_rng(number)
    length = int(log_uniform(rng, 0.12, 1.6) * SAMPLE_RATE)
    response = _noise(rng, length) * np.exp(np.linspace(0, -6.9, length, dtype=np.float32))
    response *= log_uniform(rng, 0.15, 2) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fft.rfft(response, PADDED))


@cache
def _hiss(number: int) -> Array:
    rng = np.random.default_rng(number)
    spectrum = (
        fft.rfft(_noise(rng, PADDED)) * _microphone(number) * (HERTZ + 50) ** -rng.uniform(0, 1)
    )
    samples = fft.irfft(spectrum)
    return np.asarray(samples / samples.std(), np.float32)


@cache
def _band(number: int) -> Array:
    rng = np.random.default_rng(number)
    highest, lowest = (
        rng.choice([20_000, rng.uniform(3200, 7500)]),
        rng.choice([10, rng.uniform(60, 350)]),
    )
    return np.asarray(1 / (1 + (HERTZ / highest) ** 30) / (1 + (lowest / HERTZ) ** 4), np.float32)


def in_a_room(rng: Rng, samples: Array) -> Array:
    spectrum = fft.rfft(samples, PADDED) * _microphone(rng.integers(VARIETY))
    if rng.random() < 0.5:
        spectrum *= _room(rng.integers(VARIETY))
    return np.asarray(fft.irfft(spectrum)[:LENGTH])


def at_speed(samples: Array, speed: float) -> Array:
    length = max(1, round(len(samples) / speed))
    return cv2.resize(samples[None], (length, 1), interpolation=cv2.INTER_CUBIC)[0, :LENGTH]


def _synthetic_clap(rng: Rng, pitch: float, decay_s: float, width: float) -> Array:
    """A burst of noise through the resonance of the air between two hands."""
    time = np.arange(1024) / SAMPLE_RATE
    octaves = np.log2(np.linspace(20, SAMPLE_RATE / 2, 513) / (pitch * rng.normal(1, 0.06)))
    burst = _noise(rng, 1024) * (np.exp(-time / decay_s) + 0.04 * np.exp(-time / 0.02))
    clap = fft.irfft(
        fft.rfft(burst) * (np.exp(-((octaves / width) ** 2)) + 0.15 * (octaves > -0.5))
    )
    return np.asarray(clap / np.abs(clap).max(), np.float32)


def _real_claps(applause: list[Array]) -> list[list[Array]]:
    """Single claps, from those recordings in which they stand apart."""
    sets = []
    for samples in applause:
        envelope = ndimage.maximum_filter1d(np.abs(samples), 160)
        peaks = np.flatnonzero(
            (np.abs(samples) == ndimage.maximum_filter1d(envelope, 3000)) & (envelope > 0.25)
        )
        peaks = peaks[(peaks > 800) & (peaks < len(samples) - 2400)]
        apart = [p for p in peaks if envelope[p - 700 : p - 300].max() < 0.15 * envelope[p]]
        fade = np.minimum(1, np.linspace(3, 0, 2560, dtype=np.float32))
        if len(apart) >= 3:
            sets.append([samples[p - 160 : p + 2400] * fade / envelope[p] for p in apart])
    return sets


class Mixtures:
    def __init__(self, clips: dict[str, list[Array]]) -> None:
        self.clips, self.claps = clips, _real_claps(clips["applause"])

    def excerpt(self, rng: Rng, kind: str) -> Array:
        clips = self.clips[kind]
        # Of two clips the longer: read speech outweighs the many short acted sentences.
        samples = max(
            (clips[i] for i in rng.integers(len(clips), size=1 + (kind == "speech"))), key=len
        )
        start = rng.integers(max(1, len(samples) - LENGTH * 2 // 3))
        spread = 1.15 if kind == "speech" else 1.3
        return at_speed(
            samples[start : start + LENGTH * 3 // 2], log_uniform(rng, 1 / spread, spread)
        )

    def series(self, rng: Rng, kind: str) -> Array:
        """Clips one after another, as long as the mixture: a typist goes on and on."""
        samples = self.excerpt(rng, kind)
        while len(samples) < LENGTH:
            gap = np.zeros(rng.integers(4000), np.float32)
            samples = np.concatenate(
                [samples, gap, self.excerpt(rng, kind) if rng.random() < 0.3 else samples]
            )
        return samples[:LENGTH]

    def clappers(self, rng: Rng) -> Array:
        """Applause built clap by clap, from one person to a roomful."""
        length = rng.integers(SAMPLE_RATE * 3 // 2, LENGTH * 3 // 2)
        samples = np.zeros(length + 4000, np.float32)
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 6, 16])):
            if self.claps and rng.random() < 0.55:
                real, speed = (
                    self.claps[rng.integers(len(self.claps))],
                    log_uniform(rng, 0.75, 1.35),
                )
                claps = [at_speed(real[i], speed) for i in rng.integers(len(real), size=4)]
            else:
                hands = (
                    log_uniform(rng, 750, 2800),
                    log_uniform(rng, 0.002, 0.008),
                    rng.uniform(0.5, 1.4),
                )
                claps = [_synthetic_clap(rng, *hands) for _ in range(4)]
            period, level = SAMPLE_RATE / log_uniform(rng, 1.8, 6), rng.uniform(0.3, 1)
            times = (
                np.cumsum(rng.normal(period, period * 0.06, 64)) - rng.uniform(0.3, 0.8) * period
            )
            for time in times[times < length].clip(0).astype(int):
                clap = claps[rng.integers(4)]
                samples[time : time + len(clap)] += clap * (level * rng.uniform(0.6, 1))
        return samples[:LENGTH]

    def crowd(self, rng: Rng) -> Array:
        """A full hall: several recordings at once, swelling and fading, often with cheers."""
        length = rng.integers(2 * SAMPLE_RATE, LENGTH)
        layers = [self.series(rng, "applause")[:length] for _ in range(rng.integers(1, 5))]
        samples = np.sum([layer / (layer.std() + 1e-4) for layer in layers], 0) / len(layers) ** 0.5
        if rng.random() < 0.7:
            samples += np.resize(cheer(rng.integers(VARIETY)), length) * log_uniform(rng, 0.3, 3)
        swell = np.interp(
            np.linspace(0, 1, length),
            [0, rng.uniform(0.03, 0.35), rng.uniform(0.5, 0.9), 1],
            [0.1, 1, 1, 0.1],
        )
        return np.asarray(0.1 * samples * swell, np.float32)

    def source(self, rng: Rng, kind: str) -> Array:
        if kind == "applause" and rng.random() < 0.65:
            return self.clappers(rng) if rng.random() < 0.55 else self.crowd(rng)
        continues = rng.random() < (0.15 if kind == "laughter" else 0.5)
        return self.series(rng, kind) if continues else self.excerpt(rng, kind)

    def draw(self, rng: Rng) -> tuple[Array, Array]:
        chances = {"speech": 0.6, "applause": 0.33, "laughter": 0.14}
        kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
        kinds += list(
            rng.choice(list(DISTRACTORS), rng.choice([0, 1, 1, 2]), p=list(DISTRACTORS.values()))
        )
        mixture, heard = (
            np.zeros(LENGTH, np.float32),
            np.zeros((WINDOW_STEPS, len(LABELS)), np.float32),
        )
        for kind in kinds:
            dry = _placed(rng, self.source(rng, kind))
            wet = in_a_room(rng, dry)
            quietest_db = -10 if kind == "speech" else -16 if kind in LABELS else -28
            mixture += wet * (
                10 ** (rng.uniform(quietest_db, 0) / 20) / (np.quantile(_levels(wet), 0.98) + 1e-4)
            )
            if kind in LABELS:
                heard[:, LABELS.index(kind)] = _activity(dry, BRIDGED_HOPS[kind])
        return _through_a_call(rng, mixture), heard


def _placed(rng: Rng, samples: Array) -> Array:
    """At a random time, perhaps reaching past either end."""
    placed = np.zeros(LENGTH, np.float32)
    overhang = len(samples) // 2 if rng.random() < 0.5 else 0
    start = int(rng.integers(-overhang, LENGTH - len(samples) + overhang + 1))
    inside = samples[max(0, -start) : LENGTH - start]
    placed[max(0, start) : max(0, start) + len(inside)] = inside
    return placed


def _activity(dry: Array, bridged_hops: int) -> Array:
    levels = _levels(dry)
    audible = (levels > max(0.07 * np.quantile(levels, 0.98), 0.004)).astype(np.uint8)
    active = ndimage.minimum_filter1d(ndimage.maximum_filter1d(audible, bridged_hops), bridged_hops)
    return np.asarray((active.reshape(WINDOW_STEPS, -1).mean(1) * 1.5).clip(0, 1))


def _through_a_call(rng: Rng, mixture: Array) -> Array:
    """Background noise, a narrow band, automatic gain, a noise gate and clipping."""
    hiss = _hiss(rng.integers(VARIETY))[rng.integers(PADDED - LENGTH) :][:LENGTH]
    samples = mixture + hiss * np.float32(10 ** (rng.uniform(-75, -22) / 20))
    if rng.random() < 0.55:
        samples = fft.irfft(fft.rfft(samples, PADDED) * _band(rng.integers(VARIETY)))[:LENGTH]
    if rng.random() < 0.3:
        envelope = ndimage.uniform_filter1d(_levels(samples), rng.integers(2, 30)).clip(0) + 0.02
        gain = envelope ** rng.uniform(-0.6, 0.7)
        samples *= np.interp(np.arange(LENGTH), np.arange(0, LENGTH, HOP), gain).astype(np.float32)
    samples /= np.abs(samples).max() + 1e-6
    return np.asarray(
        np.tanh(samples * log_uniform(rng, 1, 8)) if rng.random() < 0.2 else samples, np.float32
    )
