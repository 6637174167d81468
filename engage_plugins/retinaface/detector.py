"""From a picture of any size to boxes, points and scores."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from engage_plugins.crops import Array
from engage_plugins.inference import as_batch
from engage_plugins.retinaface.network import RetinaFace, decode, priors

SMALLEST_SIDE = 96  # thumbnails are enlarged to this
BORDER = 16  # lets a face that fills the picture have an outline
CLOSE_UP_SIDE = 160  # a second look at this size finds faces too large for the first
CLOSE_UP_SHARE = 0.4  # of the picture's shorter side
OVERLAP = 0.35


class Found(NamedTuple):
    boxes: Array  # N x (x, y, w, h)
    points: Array  # N x 5 x (x, y)
    scores: Array


def look(network: RetinaFace, pixels: Array, scale: float, threshold: float) -> Found:
    """Every prior above the threshold at one scale, in the picture's own pixels."""
    size = np.maximum(np.round(np.array(pixels.shape[1::-1]) * scale), 1).astype(int)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    step = max(1, int(0.5 / scale))  # averaging every pixel of a large frame is slow, and no better
    resized = cv2.resize(pixels[::step, ::step], size.tolist(), interpolation=method)
    right, bottom = (BORDER + -size % 32).tolist()
    padded = cv2.copyMakeBorder(resized, BORDER, bottom, BORDER, right, cv2.BORDER_CONSTANT)
    with torch.inference_mode():
        logits, offsets, point_offsets = (
            out[0].float().cpu() for out in network(as_batch([padded], network))
        )
    scores = logits.sigmoid()
    kept = scores >= threshold
    boxes, points = decode(priors(*padded.shape[:2])[kept], offsets[kept], point_offsets[kept])
    stretch = pixels.shape[1::-1] / size
    return Found(
        (boxes.numpy() - [BORDER, BORDER, 0, 0]) * np.tile(stretch, 2),
        (points.numpy() - BORDER) * stretch,
        scores[kept].numpy(),
    )


def merge(found: Found) -> Found:
    """One face per cluster of overlapping boxes, placed at their score-weighted mean."""
    low, high = found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]
    areas = found.boxes[:, 2:].prod(1)
    boxes, points, scores = [], [], []
    left = np.argsort(-found.scores)
    while len(left):
        best = left[0]
        sides = np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])
        shared = sides.clip(0).prod(1)
        overlap = shared / (areas[left] + areas[best] - shared)
        voters = left[overlap > 0.6]
        weights = found.scores[voters] ** 4
        boxes.append(np.average(found.boxes[voters], 0, weights))
        points.append(np.average(found.points[voters], 0, weights))
        scores.append(found.scores[best])
        nested = shared > 0.85 * np.minimum(areas[left], areas[best])
        left = left[(overlap <= OVERLAP) & ~nested]
    return Found(np.reshape(boxes, (-1, 4)), np.reshape(points, (-1, 5, 2)), np.array(scores))


def find_faces(network: RetinaFace, pixels: Array, longest_side: int, threshold: float) -> Found:
    shorter, longer = sorted(pixels.shape[:2])
    scale = min(max(1, SMALLEST_SIDE / shorter), longest_side / longer)
    found = look(network, pixels, scale, threshold)
    if shorter * scale > 1.6 * CLOSE_UP_SIDE:
        close = look(network, pixels, CLOSE_UP_SIDE / shorter, threshold)
        large = close.boxes[:, 2:].max(1) > CLOSE_UP_SHARE * shorter
        found = Found(*(np.concatenate([a, b[large]]) for a, b in zip(found, close, strict=True)))
    return merge(found)
