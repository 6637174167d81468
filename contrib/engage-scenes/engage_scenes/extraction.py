"""A video's features from every extractor, under the privacy rules, and their cache."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pooch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from engage_fw import MediaError, Source, Span, open_recording
from engage_fw.toolkit import Permissions, Settings, write_files
from engage_scenes.backbones import Array, Backbone, backbone_for, views
from engage_scenes.card import AUDIO, Sampling
from engage_scenes.model import Model
from engage_scenes.sampling import middle, segments
from engage_scenes.sound import Sound

# Features by the extractor's fingerprint: segments x width, and NaN for a video without sound.
Features = dict[str, Array]
FACE_STAGES = ("landmarks", "head_pose", "attention", "emotion", "yawn", "measure", "fusion")


def extractors_named(
    names: Sequence[str], sampling: Sampling, device: str
) -> list[Backbone | Sound]:
    loaded = (Sound(device) if n == AUDIO else Backbone(n, sampling, device) for n in names)
    return list({each.extractor.fingerprint: each for each in loaded}.values())


def extractors_of(model: Model, folders: Sequence[Path], device: str) -> list[Backbone | Sound]:
    return [
        Sound(device, model.audio_weights)
        if each.name == AUDIO
        else backbone_for(each, model.card.sampling, folders, device)
        for each in model.card.features
    ]


class Extraction:
    def __init__(
        self,
        extractors: Sequence[Backbone | Sound],
        sampling: Sampling,
        settings: Settings,
        cache: Path | None = None,
    ) -> None:
        self._extractors, self._sampling, self._settings = extractors, sampling, settings
        permissions = Permissions(settings)
        self._hides = permissions.excludes_anyone or permissions.profile != "standard"
        # Features made earlier may show someone who has opted out since.
        self._cache = None if self._hides else cache

    def of(self, path: Path, opening: bool = False) -> Features:
        """Raises `MediaError` for a video that cannot be read."""
        names = self._cached_names(path, opening) if self._cache else {}
        features: Features = {}
        for fingerprint, name in names.items():
            with suppress(OSError, SafetensorError):  # not there yet, or cut short
                features |= {fingerprint: load_file(name)["features"]}
        if due := [e for e in self._extractors if e.extractor.fingerprint not in features]:
            fresh = self._extracted(path, opening, due)
            if self._cache:
                files = {names[key].name: save({"features": each}) for key, each in fresh.items()}
                write_files(self._cache, files)
            features |= fresh
        return features

    def _cached_names(self, path: Path, opening: bool) -> dict[str, Path]:
        try:
            video = f"{pooch.file_hash(path)} {self._sampling} {opening}"
        except OSError as error:
            raise MediaError(f"cannot read {path}: {error.strerror}") from error
        keys = (each.extractor.fingerprint for each in self._extractors)
        digests = {key: hashlib.sha256(f"{video} {key}".encode()).hexdigest() for key in keys}
        return {
            key: Path(self._cache or "", f"{each}.safetensors") for key, each in digests.items()
        }

    def _extracted(self, path: Path, opening: bool, due: Sequence[Backbone | Sound]) -> Features:
        # Faces are looked for only to be hidden.
        off = dict.fromkeys(
            FACE_STAGES if self._hides else (*FACE_STAGES, "layout", "face", "track"), "none"
        )
        source = open_recording(path, config=self._settings, **off)
        spans = segments(source.recording.duration_s, self._sampling.segments, opening)
        sees = any(isinstance(each, Backbone) for each in due)
        frames = self._views(source, spans) if sees else []
        return {
            each.extractor.fingerprint: each.features(frames)
            if isinstance(each, Backbone)
            else each.features(source, spans)
            for each in due
        }

    def _views(self, source: Source, spans: Sequence[Span]) -> list[list[Array]]:
        times = list(map(middle, spans))
        seen = {
            frame.time_s: views(frame.pixels, self._sampling) for frame, _ in source.frames(times)
        }
        if not seen:
            raise MediaError(f"no frame of {source.recording.name} can be read")
        return [seen[min(seen, key=lambda each: abs(each - time_s))] for time_s in times]
