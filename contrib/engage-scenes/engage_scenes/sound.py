"""The embedding of the built-in audio network, as an extractor of features."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engage_fw import SAMPLE_RATE, Clip, Source, Span, load_sound_embedding
from engage_scenes.backbones import Array
from engage_scenes.card import AUDIO, Extractor


class Sound:
    """A model keeps a copy of the `weights`, since a later engage may ship others."""

    def __init__(self, device: str, weights: bytes = b"") -> None:
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, "audio.safetensors")).write_bytes(weights)
            plugin = load_sound_embedding(device, copy if weights else None)
        self._plugin, self.weights = plugin, weights or plugin.weights_file.read_bytes()
        width = plugin.embed(Clip(0, 1, np.zeros(SAMPLE_RATE, np.float32))).shape[1]
        self.extractor = Extractor(AUDIO, hashlib.sha256(self.weights).hexdigest(), width)

    def features(self, source: Source, spans: Sequence[Span]) -> Array:
        """The mean over each span, NaN where nothing was heard."""
        sums, weights = np.zeros((len(spans), self.extractor.width)), np.zeros((len(spans), 1))
        edges = np.array([(span.start_s, span.end_s) for span in spans])
        for clip in source.clips() if source.recording.has_audio else ():
            if clip.start_s >= edges.max():
                break
            steps = self._plugin.embed(clip)
            starts = clip.first_sample_s + self._plugin.step_s * np.arange(len(steps))
            inside = edges.clip(clip.start_s, clip.end_s)
            overlaps = np.minimum(inside[:, 1:], starts + self._plugin.step_s) - np.maximum(
                inside[:, :1], starts
            )
            sums += overlaps.clip(0) @ steps
            weights += overlaps.clip(0).sum(1, keepdims=True)
        return (sums / np.where(weights > 0, weights, np.nan)).astype(np.float32)
