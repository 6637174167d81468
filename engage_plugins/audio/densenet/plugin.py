from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from engage_fw import AudioEvent, Clip, Plugin, hookimpl, locate_weights, option

WEIGHTS = Path(__file__).with_name("weights.safetensors")


class DenseNetEvents(Plugin):
    """Speech, applause, laughter and pauses, by DenseNet-121 on log-mel spectrograms."""

    licence = "CC-BY-NC-SA-4.0"
    code_licence = "Apache-2.0"
    infers = ()
    reusable = True
    step_s = 0.64  # of `embed`

    @frozen
    class Options:
        applause_threshold: float = option(
            0.6, "The certainty that a round of applause must reach.", 0.01, 1
        )
        laughter_threshold: float = option(0.8, "The certainty that laughter must reach.", 0.01, 1)
        shortest_pause_s: float = option(
            2, "The seconds without speech, applause or laughter that make a pause.", 0.5, 3
        )
        weights: Path | None = option(None, "Other weights from this model's training recipe.")

    @property
    def weights_file(self) -> Path:
        return locate_weights(self.options.weights, WEIGHTS)

    def check(self) -> None:
        locate_weights(self.options.weights, WEIGHTS)

    def load(self) -> None:
        from engage_plugins.audio.densenet.network import DenseNet
        from engage_plugins.inference import read_weights, ready

        weights = read_weights(self.weights_file)
        self.network = ready(DenseNet(), weights, self.context.device)

    def embed(self, clip: Clip) -> Any:
        """The network's 1024 features for every 0.64 s of the clip's samples, as an array."""
        from engage_plugins.audio.densenet.steps import step_embeddings

        return step_embeddings(self.network, clip.samples).cpu().numpy()

    @hookimpl
    def detect_audio_events(self, clips: Sequence[Clip]) -> list[list[AudioEvent]]:
        from engage_plugins.audio.densenet.events import events_of
        from engage_plugins.audio.densenet.steps import checked_probabilities

        options = self.options
        thresholds = {
            "speech": 0.5,
            "applause": options.applause_threshold,
            "laughter": options.laughter_threshold,
        }
        return [
            events_of(
                clip,
                checked_probabilities(self.network, clip.samples),
                thresholds,
                options.shortest_pause_s,
            )
            for clip in clips
        ]
