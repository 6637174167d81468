"""The clips that sound mixtures are made from, each of one kind."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path

import numpy as np
import soundfile

from contrib import datasets
from contrib.training import packs
from contrib.training.packs import Sample
from engage_fw import SAMPLE_RATE
from engage_fw.crops import Array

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
# Programs share their effects, which could then be on both sides of a split. So all these train.
EFFECTS = {
    "applause": [
        "debian/*/usr/**/applause.*",
        "debian/lmms*/**/applause*",
        "osu/**/applause-?.wav",
        "max-audio/samples/applause.wav",
        "remote-applause/clap.wav",
        "soundmonster/*/golf clap.mp3",
        "soundmonster/*/*applause clapping yey 2.mp3",
    ],
    "claps": ["freepats/samples/HandClap/*", "debian/hydrogen*/**/Gimme*/HandClap*"],
    "laughter": [
        "debian/*/usr/**/[Ll]augh*",
        "soundmonster/*/*laughter*",
        "remote-applause/laugh*",
    ],
    "confusing": [
        "fsd-drums/wavfiles/Hi_hat/*",
        "fsd-drums/wavfiles/Snare_drum/*",
        "mdb-drums/*/audio/*/*",
    ],
    "patter": ["blanket/**/rain.ogg", "ambientsounds/*-rain.ogg"],
    "keys": ["debian/bucklespring-data/**/*.wav"],
    "drums": [f"debian/lmms*/**/drums/{start}*" for start in ("[!c]", "clav", "crash")],
    "other": ["debian/qabcs-data/**/all/noises/*"],
}
# From which second to which these recordings hold applause.
COMMONS_APPLAUSE = {
    "applause-1.wav": (0.3, 6),
    "applause-2.oga": (0.5, 6),
    "applause-3.ogg": (4, 24),
    "applause-4.ogg": (1.3, 9.5),
    "applause-5.ogg": (1.7, 9.5),
    "applause-6.ogg": (0, 30),
    "applause-7.mp3": (0.5, 13.5),
}
SMALLEST_TUNE = 400_000  # bytes; smaller files in the packages of music are effects
PIECE_S = {"music": 25, "speech": 12}


def kind_of(label: str) -> str:
    return next((kind for kind, labels in KINDS.items() if label in labels), "other")


def load(path: Path, longest_s: float = 300) -> Array:
    import librosa

    return np.asarray(librosa.load(path, sr=SAMPLE_RATE, duration=longest_s)[0])


def tunes(packages: Iterable[str]) -> Iterator[Path]:
    for package in packages:
        for path in sorted(datasets.public("debian").glob(f"{package}/**/*")):
            if path.suffix in (".ogg", ".opus") and path.stat().st_size > SMALLEST_TUNE:
                yield path


def music(part: datasets.Part) -> Iterator[Path]:
    yield from (p for p in tunes(datasets.DEBIAN_MUSIC) if datasets.part_of(p.name) == part)
    if part == "tune":
        yield from tunes(datasets.DEBIAN_TUNING_MUSIC)


def _only_for_training(longest_s: float) -> Iterator[tuple[str, Array]]:
    for kind, patterns in EFFECTS.items():
        for path in (path for each in patterns for path in sorted(datasets.public("").glob(each))):
            if path.suffix in (".wav", ".ogg", ".mp3", ".flac"):
                yield kind, load(path, longest_s)
    for name, (start_s, end_s) in COMMONS_APPLAUSE.items():
        samples = load(datasets.public("commons-applause/web/audio") / name, end_s)
        yield "applause", samples[int(start_s * SAMPLE_RATE) :]


def clips(part: datasets.Part, longest_s: float = 300) -> Iterator[tuple[str, Array]]:
    """(kind, samples) for the clips of one part of the data."""
    for path, label in datasets.sounds(part).items():
        yield kind_of(label), load(path, longest_s)
    for path in music(part):
        yield "music", load(path, longest_s)
    if part == "train":
        yield from _only_for_training(longest_s)


def in_pieces(whole: Iterable[tuple[str, Array]]) -> Iterator[tuple[str, Array]]:
    for kind, samples in whole:
        count = max(1, len(samples) // (PIECE_S.get(kind, 10) * SAMPLE_RATE))
        yield from ((kind, piece) for piece in np.array_split(samples, count) if len(piece))


def _packed(kind: str, samples: Array) -> Sample:
    file, levelled = io.BytesIO(), samples / (np.abs(samples).max() + 1e-6) * 0.8
    soundfile.write(file, levelled, SAMPLE_RATE, format="OGG", compression_level=0.6)
    return {"content": file.getvalue(), "kind": kind}


def by_kind(work: Path, part: datasets.Part) -> dict[str, list[Array]]:
    return cached(work / f"sounds-{part}.npz", in_pieces(clips(part, 75)))


def cached(pack: Path, pieces: Iterable[tuple[str, Array]]) -> dict[str, list[Array]]:
    """The pieces by kind. They are gone through only if the pack is not there yet."""
    kinds = defaultdict(list)
    for sample in packs.cached(pack, lambda: starmap(_packed, pieces)):
        samples = soundfile.read(io.BytesIO(sample["content"]), dtype="float32")[0]
        audible = np.flatnonzero(np.abs(samples) > 0.01)
        if len(audible) > 100:
            kinds[str(sample["kind"])].append(samples[audible[0] : audible[-1]])
    return kinds
