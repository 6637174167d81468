from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from engage_fw import Box, Detection, Frame, Plugin, hookimpl, locate_weights, option

WEIGHTS = Path(__file__).with_name("weights.safetensors")


class RetinaFaceDetector(Plugin):
    """Faces and their five points, by RetinaFace on MobileNet."""

    licence = "CC-BY-NC-SA-4.0"
    code_licence = "Apache-2.0"
    infers = ()
    reusable = True

    @frozen
    class Options:
        threshold: float = option(0.55, "The lowest score that counts as a face.", 0.01, 1)
        longest_side: int = option(
            960,
            "Frames are shrunk to this many pixels. Faces under 16 pixels are then missed.",
            64,
            8192,
        )
        weights: Path | None = option(
            None, "Other weights, such as the published mobilenet0.25_Final.pth."
        )

    def check(self) -> None:
        locate_weights(self.options.weights, WEIGHTS)

    def load(self) -> None:
        from engage_plugins.face.retinaface.network import fitting
        from engage_plugins.inference import read_weights, ready

        weights = read_weights(locate_weights(self.options.weights, WEIGHTS))
        self.network = ready(*fitting(weights), self.context.device)

    @hookimpl
    def detect_faces(self, frames: Sequence[Frame]) -> list[list[Detection]]:
        from engage_plugins.face.retinaface.detector import find_faces

        side, threshold = self.options.longest_side, self.options.threshold
        found = (find_faces(self.network, frame.pixels, side, threshold) for frame in frames)
        return [
            [Detection(Box(*box), score, points) for box, points, score in zip(*faces, strict=True)]
            for faces in found
        ]
