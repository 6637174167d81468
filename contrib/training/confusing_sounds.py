"""Passages of music that an earlier network takes for applause."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scipy.signal import find_peaks, resample_poly

from contrib import datasets
from contrib.training import sound_data
from engage_fw import load_plugin
from engage_fw.crops import Array
from engage_plugins.audio.densenet.network import STEP_SAMPLES
from engage_plugins.audio.densenet.steps import APPLAUSE, step_probabilities

LEAST_CHANCE, CONFUSING_CHANCE = 0.01, 0.1  # between the two, a passage is ordinary music
STEPS_AROUND, MOST_PER_TUNE = 7, 6
STRETCHES = (1, 1), (4, 5), (5, 4)  # at another pitch, other passages confuse


def _tunes() -> Iterator[Array]:
    paths = *sound_data.music("train"), *sound_data.tunes(datasets.DEBIAN_MORE_MUSIC)
    for samples in map(sound_data.load, paths):
        yield from (resample_poly(samples, *stretch) for stretch in STRETCHES)


def _passages(weights: Path) -> Iterator[tuple[str, Array]]:
    plugin: Any = load_plugin("audio", "densenet", weights=weights)
    for samples in _tunes():
        chances = step_probabilities(plugin.network, samples)[:, APPLAUSE]
        peaks = find_peaks(chances, LEAST_CHANCE, distance=2 * STEPS_AROUND)[0]
        for peak in sorted(peaks, key=lambda peak: -chances[peak])[:MOST_PER_TUNE]:
            first, last = max(0, peak - STEPS_AROUND), peak + STEPS_AROUND
            kind = "confusing" if chances[peak] >= CONFUSING_CHANCE else "music"
            yield kind, samples[first * STEP_SAMPLES : last * STEP_SAMPLES]


def by_kind(work: Path, weights: Path) -> dict[str, list[Array]]:
    return sound_data.cached(work / "sounds-confusing.npz", _passages(weights))
