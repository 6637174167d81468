from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from engage_fw import Face, Plugin, hookimpl, locate_weights, option

WEIGHTS = Path(__file__).with_name("weights.dat")
LIP_WEIGHTS = Path(__file__).with_name("weights.safetensors")


class DlibLandmarks(Plugin):
    """68 landmarks, by a compact dlib shape predictor and a tiny network for the lips."""

    licence = "CC-BY-NC-SA-4.0"
    code_licence = "Apache-2.0"
    infers = ()
    reusable = True

    @frozen
    class Options:
        weights: Path | None = option(
            None, "Another predictor, such as dlib's shape_predictor_68_face_landmarks.dat."
        )
        refine_lips: bool = option(
            True, "Place the lips again with the network. Without it, many yawns are missed."
        )

    @classmethod
    def licence_for(cls, options: Any) -> str | None:
        """`weights` replaces the predictor, but not the network for the lips."""
        licence = super().licence_for(options)
        if licence and options.weights and options.refine_lips:
            return f"({licence}) AND {cls.licence}"
        return licence

    def check(self) -> None:
        locate_weights(self.options.weights, WEIGHTS)

    def load(self) -> None:
        from engage_plugins.inference import read_weights, ready
        from engage_plugins.landmarks.dlib68.lips import LipNet
        from engage_plugins.landmarks.dlib68.predictor import read_predictor

        self.predictor = read_predictor(locate_weights(self.options.weights, WEIGHTS))
        self.lips = None
        if self.options.refine_lips:
            self.lips = ready(LipNet(), read_weights(LIP_WEIGHTS), self.context.device)

    @hookimpl
    def find_landmarks(self, faces: Sequence[Face]) -> list[Any]:
        import cv2
        import dlib
        import numpy as np

        from engage_fw.crops import moved
        from engage_plugins.landmarks.dlib68.lips import refine
        from engage_plugins.landmarks.dlib68.upright import START, upright_face, upright_transform

        transforms = [upright_transform(face.box.xywh, face.points) for face in faces]
        uprights = [upright_face(f.frame.pixels, t) for f, t in zip(faces, transforms, strict=True)]
        found = (self.predictor(upright, dlib.rectangle(*START)) for upright in uprights)
        shapes = [np.array([(p.x, p.y) for p in shape.parts()], float) for shape in found]
        if self.lips:
            refine(self.lips, uprights, shapes)
        return list(map(moved, shapes, map(cv2.invertAffineTransform, transforms)))
