"""Square crops of faces, for plugins. A transform is a 2x3 matrix from picture to crop pixels."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Array", "box_transform", "fitted_transform", "moved", "warp"]

Array = NDArray[Any]
"""Any NumPy array."""


def box_transform(box: ArrayLike, margin: float, size: int, degrees: float = 0.0) -> Array:
    """The transform for a crop of `size` pixels that is centred on an (x, y, w, h) box.

    The crop covers a square whose side is `margin` times the box's longer side. Positive
    `degrees` turn the content anticlockwise.
    """
    x, y, w, h = np.asarray(box, float)
    centre = (x + w / 2, y + h / 2)
    transform = cv2.getRotationMatrix2D(centre, degrees, size / (margin * max(w, h)))
    transform[:, 2] += (size - 1) / 2 - np.array(centre)
    return transform


def fitted_transform(points: ArrayLike, targets: ArrayLike) -> Array:
    """The transform (a rotation, scale and shift) that brings `points` closest to `targets`."""
    source, target = (np.asarray(each, float) @ [1, 1j] for each in (points, targets))
    spread = source - source.mean()
    turn = np.vdot(spread, target - target.mean()) / max(np.vdot(spread, spread).real, 1e-6)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def moved(points: ArrayLike, transform: Array) -> Array:
    """Apply a transform to (x, y) points."""
    return np.asarray(np.asarray(points) @ transform[:, :2].T + transform[:, 2])


def warp(pixels: Array, transform: Array, size: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    """Cut out a `size` x `size` crop. `border` is OpenCV's mode for pixels outside the picture."""
    # warpAffine does not filter, so a large face is sampled finely and then averaged down.
    scale = max(math.hypot(transform[0, 0], transform[0, 1]), 1e-3)
    fineness = min(max(round(1 / scale + 0.2), 1), 4)
    fine = transform * fineness
    fine[:, 2] += (fineness - 1) / 2
    crop = cv2.warpAffine(pixels, fine, (size * fineness,) * 2, borderMode=border)
    return crop if fineness == 1 else cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)
