from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from engage_plugins.audio.base import SoundEvents, applause_option

if TYPE_CHECKING:
    from engage_fw.crops import Array


class CompactEvents(SoundEvents):
    """Speech, applause, laughter and pauses, by a small network that allows commercial use."""

    licence = "CC-BY-4.0"
    shipped_weights = Path(__file__).with_name("weights.safetensors")

    @frozen
    class Options(SoundEvents.Options):
        applause_threshold: float = applause_option(0.7)

    def load(self) -> None:
        from engage_plugins.audio.compact.network import CompactNet

        self.network = self.loaded(CompactNet(), self.weights_file)

    def chances(self, samples: "Array") -> "Array":
        from engage_plugins.audio.steps import checked_probabilities

        return checked_probabilities(self.network, samples)
