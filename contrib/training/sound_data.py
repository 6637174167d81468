"""The clips that sound mixtures are made from, each of one kind."""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from contrib import datasets
from contrib.training import packs
from contrib.training.packs import Sample
from engage_fw import SAMPLE_RATE
from engage_plugins.crops import Array

KINDS = {
    "speech": [
        "speech",
        "neutral",
        "calm",
        "happy",
        "sad",
        "angry",
        "fearful",
        "disgust",
        "surprised",
    ],
    "applause": ["clapping"],
    "laughter": ["laughing", "laughter"],
    "music": ["arcade_music", "cinematic", "guitar", "jazz_guitar", "piano"],
    # Sounds that are most like applause, laughter or speech get drawn more often than the rest.
    "typing": ["keyboard", "keyboard_typing", "mouse_click"],
    "patter": ["rain", "crackling_fire", "sea_waves", "pouring_water", "fireworks", "water_drops"],
    "knocks": [
        "knock",
        "door_wood_knock",
        "doorslam",
        "footsteps",
        "clock_tick",
        "drawer",
        "keysDrop",
        "pageturn",
    ],
    "throat": ["cough", "coughing", "clearthroat", "sneezing", "breathing"],
}
DEBIAN_FILES = {
    "applause": ["*/usr/**/applause.*"],
    "laughter": ["*/usr/**/[Ll]augh*"],
    "music": [
        "hedgewars-data/**/Music/*.ogg",
        "btanks-data/**/tunes/*.ogg",
        "frozen-bubble-data/**/*zik*.ogg",
    ],
}
LONGEST_S = {"music": 30, "speech": 12}


def kind_of(label: str) -> str:
    return next((kind for kind, labels in KINDS.items() if label in labels), "other")


def load(path: Path) -> Array:
    import librosa

    return np.asarray(librosa.load(path, sr=SAMPLE_RATE, duration=300)[0])


def clips(part: datasets.Part) -> Iterator[tuple[str, Array]]:
    """(kind, samples) for the clips of one part of the data."""
    for path, label in datasets.sounds(part).items():
        yield kind_of(label), load(path)
    for kind, patterns in DEBIAN_FILES.items():
        paths = (
            path for pattern in patterns for path in sorted(datasets.public("debian").glob(pattern))
        )
        for path in paths:
            # Games share their effects, so those could be on both sides of a split: all train.
            own_part = datasets.part_of(path.name) if kind == "music" else "train"
            if own_part == part and path.suffix in (".wav", ".ogg", ".mp3"):
                yield kind, load(path)


def _packed(part: datasets.Part) -> Iterator[Sample]:
    for kind, samples in clips(part):
        length = LONGEST_S.get(kind, 10) * SAMPLE_RATE
        start = max(0, (len(samples) - length) // 2)
        kept, file = samples[start : start + length], io.BytesIO()
        soundfile.write(
            file,
            kept / (np.abs(kept).max() + 1e-6) * 0.8,
            SAMPLE_RATE,
            format="OGG",
            compression_level=0.9,
        )
        yield {"content": file.getvalue(), "kind": kind}


def by_kind(work: Path, part: datasets.Part) -> dict[str, list[Array]]:
    kinds = defaultdict(list)
    for sample in packs.cached(work / f"sounds-{part}.npz", lambda: _packed(part)):
        samples = soundfile.read(io.BytesIO(sample["content"]), dtype="float32")[0]
        audible = np.flatnonzero(np.abs(samples) > 0.01)
        if len(audible) > 100:
            kinds[str(sample["kind"])].append(samples[audible[0] : audible[-1]])
    return kinds
