"""dlib's classic detector: it needs no trained weights of ours, and finds only frontal faces."""

import math
from collections.abc import Sequence

from attrs import frozen

from engage_fw import Box, Detection, Frame, Plugin, hookimpl, option


class HogDetector(Plugin):
    """Frontal faces, by dlib's histograms of gradients."""

    licence = "BSL-1.0"
    code_licence = "Apache-2.0"
    infers = ()
    reusable = True

    @frozen
    class Options:
        upsample: int = option(
            0,
            "At 0, faces need 80 pixels. Each step halves that and takes four times as long.",
            0,
            2,
        )

    def load(self) -> None:
        import dlib

        self.detector = dlib.get_frontal_face_detector()

    @hookimpl
    def detect_faces(self, frames: Sequence[Frame]) -> list[list[Detection]]:
        return [self._detect(frame) for frame in frames]

    def _detect(self, frame: Frame) -> list[Detection]:
        rectangles, margins, _ = self.detector.run(frame.pixels, self.options.upsample)
        detections = []
        for found, margin in zip(rectangles, margins, strict=True):
            # dlib's square starts at the brows; later stages expect a box with the forehead.
            box = Box(found.left(), found.top(), found.width(), found.height()).grown(
                -0.05, 0.22, 0
            )
            detections.append(Detection(box, score=1 / (1 + math.exp(-2 * margin))))
        return detections
