from pathlib import Path
from typing import Any

from engage_fw import locate_weights
from engage_plugins.measure.hands.plugin import Hands

WEIGHTS = Path(__file__).with_name("weights.safetensors")


class Gestures(Hands):
    """The measures of `hands`, by a network whose weights allow commercial use."""

    licence = "CC-BY-4.0"
    network: Any

    def check(self) -> None:
        locate_weights(self.options.weights, WEIGHTS)

    def load(self) -> None:
        from engage_plugins.inference import read_weights, ready
        from engage_plugins.measure.gestures.network import GestureNet

        weights = read_weights(locate_weights(self.options.weights, WEIGHTS))
        self.network = ready(GestureNet(), weights, self.context.device)
