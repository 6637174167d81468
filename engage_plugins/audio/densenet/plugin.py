from pathlib import Path
from typing import TYPE_CHECKING, Any

from engage_fw import Clip
from engage_plugins.audio.base import SoundEvents

if TYPE_CHECKING:
    from engage_fw.crops import Array


class DenseNetEvents(SoundEvents):
    """Speech, applause, laughter and pauses, by DenseNet-121 on log-mel spectrograms."""

    licence = "CC-BY-NC-SA-4.0"
    shipped_weights = Path(__file__).with_name("weights.safetensors")
    step_s = 0.64  # of `embed`

    def load(self) -> None:
        from engage_plugins.audio.densenet.network import DenseNet
        from engage_plugins.inference import read_weights, ready

        self.network = ready(DenseNet(), read_weights(self.weights_file), self.context.device)

    def embed(self, clip: Clip) -> Any:
        """The network's 1024 features for every 0.64 s of the clip's samples, as an array."""
        from engage_plugins.audio.steps import step_embeddings

        return step_embeddings(self.network, clip.samples).cpu().numpy()

    def chances(self, samples: "Array") -> "Array":
        from engage_plugins.audio.steps import checked_probabilities

        return checked_probabilities(self.network, samples)
