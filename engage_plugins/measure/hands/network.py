"""A small network that sees what someone's hands do, in a view of their upper body."""

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from engage_fw.crops import Array
from engage_plugins.face.retinaface.backbones import conv, mobilenet_v4

SIGNS = ("raised", "phone", "hand_on_mouth", "drinking", "covered", "gaping")
COLUMNS, ROWS = 176, 144
FACE_HEIGHT = 58  # pixels, at the centre of the view
REACH = np.array([2.6, 2.1])  # face heights from the centre of the face to the view's edges
OUTSIDE = (64, 64, 64)
WIDTH = 192


def _offsets(pixels: int, reach: float) -> Array:
    """How far from the centre each column or row looks, in face heights."""
    steps, slope = np.linspace(-1, 1, pixels), pixels / 2 / FACE_HEIGHT
    return np.asarray(slope * steps + (reach - slope) * steps**3, np.float32)


ACROSS, DOWN = np.meshgrid(*map(_offsets, (COLUMNS, ROWS), REACH))


def upper_body(rgb: Array, box: ArrayLike) -> Array:
    """The surroundings of a face, squeezed towards the edges as by a fisheye lens.

    One small picture then has both the detail of the mouth and the length of a raised arm.
    """
    x, y, w, h = np.asarray(box, float)
    centre = np.array([x + w / 2, y + h / 2])
    corner, end = np.array([centre - REACH * h, centre + REACH * h + 2]).clip(0).astype(int)
    near, centre = rgb[corner[1] : end[1], corner[0] : end[0]], centre - corner
    if not near.size:
        return np.full((ROWS, COLUMNS, 3), OUTSIDE, np.uint8)
    # remap does not filter, and halving is many times faster than shrinking by another factor.
    while h > 1.4 * FACE_HEIGHT and min(near.shape[:2]) > 1:
        near, centre, h = cv2.resize(near, None, None, 0.5, 0.5, cv2.INTER_AREA), centre / 2, h / 2
    x, y, h = np.float32([*centre, h])  # type: ignore[arg-type, misc]
    return cv2.remap(
        near, x + h * ACROSS, y + h * DOWN, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, OUTSIDE
    )


class HandNet(nn.Module):
    """MobileNetV4 that is also told where each feature lies, as a hand's place is its meaning."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        backbone = mobilenet_v4()
        for name, values in ("mean", backbone.mean), ("deviation", backbone.deviation):
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)
        self.stages = nn.ModuleList(backbone.stages)
        self.places = nn.Parameter(torch.zeros(backbone.widths[1], ROWS // 16, COLUMNS // 16))
        self.widen = conv(backbone.widths[2], WIDTH, 1, leak=0)
        self.signs = nn.Linear(2 * WIDTH, len(SIGNS))

    def features(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Those of each 16 pixels, and those of the whole view."""
        local = self.stages[1](self.stages[0]((rgb - self.mean) / self.deviation))
        wide = self.widen(self.stages[2](local + self.places.to(local.dtype)))
        return local, torch.cat([wide.mean((2, 3)), wide.amax((2, 3))], 1)

    def forward(self, rgb: Tensor) -> Tensor:
        """N x 3 x ROWS x COLUMNS in 0..255 to a logit for each of SIGNS."""
        logits: Tensor = self.signs(self.features(rgb)[1])
        return logits.float()
