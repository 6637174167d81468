"""Cut-out hands that allow commercial use: rendered ones, and those of Sign Language Digits.

Each is in the form of `props.hand`: a shading around 1 in each colour, and an opacity.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from contrib import datasets
from contrib.training.loop import Rng
from contrib.training.props import HAND_HEIGHT
from engage_fw.crops import Array

RENDERED = 300  # of each shape
DIGITS = {"open": "45", "grip": "0", "finger": "12"}
# In hand lengths from the wrist, with x towards the thumb: each finger's knuckle and its length.
FINGERS = ((0.15, 0.52, 0.4), (0.05, 0.54, 0.45), (-0.05, 0.52, 0.42), (-0.14, 0.48, 0.33))
PHALANGES = (0.45, 0.3, 0.25)
# The range of degrees by which each joint bends, and by which neighbouring fingers spread.
POSES = {
    "flat": ((-3, 20), (-1.5, 4)),
    "open": ((-3, 15), (4, 14)),
    "grip": ((25, 55), (-1, 7)),
    "fist": ((65, 90), (-1, 2)),
    "finger": ((65, 90), (-1, 4)),
}


def _bones(rng: Rng, shape: str) -> Iterator[tuple[Array, Array, float]]:
    """Each bone's two ends, and its radius."""
    bend, spread = (np.radians(rng.uniform(*limits)) for limits in POSES[shape])
    for number, (x, y, length) in enumerate(FINGERS):
        joint, tilt = np.array([x, y, 0]), 0.0
        yield np.array([0.55 * x, 0.05, 0]), joint - (0, 0.03, 0), 0.072
        yield np.array([0.55 * x, -0.08, 0]), np.array([0.55 * x, 0.1, 0]), 0.07
        side = (1.3 - number) * spread + rng.normal(0, 0.025)
        for order, share in enumerate(PHALANGES):
            tilt += 0 if shape == "finger" and number == 0 else bend * rng.uniform(0.8, 1.15)
            heading = np.array([np.sin(side) * np.cos(tilt), np.cos(tilt), np.sin(tilt)])
            yield joint, (joint := joint + heading * share * length), 0.051 - 0.005 * order
    is_closed = shape in ("fist", "finger")
    joint, out = np.array([0.1, 0.12, 0.03]), rng.uniform(0.45, 0.7 if is_closed else 1.1)
    for length, radius in (0.2, 0.08), (0.16, 0.056), (0.12, 0.048):
        heading = np.array([np.sin(out), np.cos(out), 0.3 + 0.5 * bend])
        yield joint, (joint := joint + heading / np.linalg.norm(heading) * length), radius
        out -= rng.uniform(0.5, 0.9) if is_closed else rng.uniform(0, 0.45)


def rendered(rng: Rng, shape: str) -> Array:
    """A hand of spheres, seen from its palm or its back under one light."""
    starts, ends, radii = map(np.array, zip(*_bones(rng, shape), strict=True))
    turn = rng.normal(rng.choice([0, 180]), 28 if shape in ("flat", "open") else 55)
    view = Rotation.from_euler("yx", (turn, rng.normal(0, 14)), degrees=True)
    centres = view.apply(np.linspace(starts, ends, 10).reshape(-1, 3)).astype(np.float32)
    radii = np.tile(radii * rng.uniform(0.9, 1.15), 10).astype(np.float32)
    top = (centres[:, 1] + radii).max()
    side = top + 0.06
    x = np.linspace(-side / 2, side / 2, HAND_HEIGHT, dtype=np.float32)[:, None] + 0.05 * side
    y = np.linspace(top, top - side, HAND_HEIGHT, dtype=np.float32)[:, None, None]
    inside = radii**2 - (x - centres[:, 0]) ** 2 - (y - centres[:, 1]) ** 2
    depth = np.where(inside > 0, centres[:, 2] + np.sqrt(np.abs(inside)), -9).max(2)
    opacity = depth > -9
    depth = np.where(opacity, depth, depth[opacity].min() - 0.05) * HAND_HEIGHT / side
    slopes = np.gradient(cv2.GaussianBlur(depth, (0, 0), rng.uniform(0.5, 1.2)))
    normals = np.dstack([*slopes, np.ones_like(depth)])
    light = np.array([*rng.normal(0, 0.6, 2), 1])
    lit = normals @ light / np.linalg.norm(normals, axis=2) / np.linalg.norm(light)
    crevices = (cv2.GaussianBlur(depth, (0, 0), 2) - depth).clip(0, 2)
    grain = cv2.resize(rng.normal(1, 0.04, (18, 12)), depth.shape, interpolation=cv2.INTER_CUBIC)
    shading = (0.6 + 0.4 * lit.clip(0)) * (1 - rng.uniform(0.04, 0.16) * crevices) * grain
    shading = shading[..., None] / np.median(shading[opacity])
    return np.dstack([shading ** np.array([0.85, 1.05, 1.1]), opacity]).astype(np.float32)


def _digit(path: Path) -> Array | None:
    """The hands are warmer than the white wall behind them. None if that fails to outline one."""
    rgb = datasets.read_rgb(path).astype(np.float32) + 1
    warmth = ((rgb[..., 0] - rgb[..., 2]) / rgb[..., 0] * 255).clip(0, 255).astype(np.uint8)
    _, inside = cv2.threshold(warmth, 0, 1, cv2.THRESH_OTSU)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(inside)
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height, area = stats[largest]
    if not (area > 0.93 * inside.sum() and width < 0.8 * len(rgb) and height > 0.5 * len(rgb)):
        return None
    shading = rgb / np.median(rgb[parts == largest], 0)
    hand = np.dstack([shading, parts == largest]).astype(np.float32)
    scale = HAND_HEIGHT / (0.92 * height)  # the rest is forearm
    shift = HAND_HEIGHT / 2 - scale * (left + width / 2), -scale * top
    return cv2.warpAffine(hand, np.column_stack([scale * np.eye(2), shift]), (HAND_HEIGHT,) * 2)


@cache
def hands(shape: str) -> list[Array]:
    rng = np.random.default_rng(list(POSES).index(shape))
    folders = (datasets.public(f"sign-digits/Dataset/{digit}") for digit in DIGITS.get(shape, ""))
    photos = (_digit(path) for folder in folders for path in sorted(folder.glob("*.JPG")))
    drawn = [rendered(rng, shape) for _ in range(RENDERED)]
    return drawn + [hand for hand in photos if hand is not None]
