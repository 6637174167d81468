from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from engage_fw import ConfigError, Face, Plugin, hookimpl, option
from engage_plugins.weights import locate

WEIGHTS = Path(__file__).with_name("weights.dat")


class DlibLandmarks(Plugin):
    """68 landmarks, by a compact dlib shape predictor."""

    infers = ()

    @frozen
    class Options:
        weights: Path | None = option(
            None, "Another predictor, such as dlib's shape_predictor_68_face_landmarks.dat."
        )

    def check(self) -> None:
        locate(self.options.weights, WEIGHTS)

    def load(self) -> None:
        import dlib

        path = locate(self.options.weights, WEIGHTS)
        try:
            self.predictor = dlib.shape_predictor(str(path))
        except RuntimeError as error:
            raise ConfigError(f"{path} is not a dlib shape predictor") from error

    @hookimpl
    def find_landmarks(self, faces: Sequence[Face]) -> list[Any]:
        import cv2
        import dlib

        from engage_plugins.crops import moved
        from engage_plugins.landmarks.upright import START, upright_face, upright_transform

        results = []
        for face in faces:
            transform = upright_transform(face.box.xywh, face.points)
            shape = self.predictor(
                upright_face(face.frame.pixels, transform), dlib.rectangle(*START)
            )
            results.append(
                moved([(p.x, p.y) for p in shape.parts()], cv2.invertAffineTransform(transform))
            )
        return results
