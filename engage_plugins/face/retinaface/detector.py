"""From a picture of any size to boxes, points and scores."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from engage_fw.crops import Array, box_transform, moved, warp
from engage_plugins.face.retinaface.network import RetinaFace, decode, priors
from engage_plugins.inference import as_batch

SMALLEST_SIDE = 96  # thumbnails are enlarged to this
BORDER = 16  # lets a face that fills the picture have an outline
CLOSE_UP_SIDE = 160  # a pass at this size finds faces too large for the first
OVERLAP = 0.35
# A doubtful or large face is looked at again: alone, mirrored, and at the size that suits best.
DOUBTFUL, SURE, LARGE = 0.15, 0.85, 128
CROP_SIDE, CROP_MARGIN, MOST_CROPS = 128, 2, 24
MIRRORED_POINTS = [1, 0, 2, 4, 3]


class Found(NamedTuple):
    boxes: Array  # N x (x, y, w, h)
    points: Array  # N x 5 x (x, y)
    scores: Array

    def only(self, which: Array | slice) -> "Found":
        return Found(*(part[which] for part in self))


def _above(network: RetinaFace, pixels: Array, threshold: float) -> Found:
    with torch.inference_mode():
        logits, offsets, point_offsets = (
            out[0].float().cpu() for out in network(as_batch([pixels], network))
        )
    scores = logits.sigmoid()
    kept = scores >= threshold
    boxes, points = decode(priors(*pixels.shape[:2])[kept], offsets[kept], point_offsets[kept])
    return Found(boxes.numpy(), points.numpy(), scores[kept].numpy())


def look(network: RetinaFace, pixels: Array, scale: float, threshold: float) -> Found:
    """Every prior above the threshold at one scale, in the picture's own pixels."""
    size = np.maximum(np.round(np.array(pixels.shape[1::-1]) * scale), 1).astype(int)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    step = max(1, int(0.5 / scale))  # averaging every pixel of a large frame is slow, and no better
    resized = cv2.resize(pixels[::step, ::step], size.tolist(), interpolation=method)
    right, bottom = (BORDER + -size % 32).tolist()
    padded = cv2.copyMakeBorder(resized, BORDER, bottom, BORDER, right, cv2.BORDER_CONSTANT)
    boxes, points, scores = _above(network, padded, threshold)
    stretch = pixels.shape[1::-1] / size
    return Found(
        (boxes - [BORDER, BORDER, 0, 0]) * np.tile(stretch, 2), (points - BORDER) * stretch, scores
    )


def _overlaps(boxes: Array, box: Array) -> tuple[Array, Array]:
    """The area that each of `boxes` shares with `box`: of their union, and of the smaller one."""
    low = np.maximum(boxes[:, :2], box[:2])
    shared = (np.minimum(boxes[:, :2] + boxes[:, 2:], box[:2] + box[2:]) - low).clip(0).prod(1)
    areas, area = boxes[:, 2:].prod(1), box[2:].prod()
    return shared / (areas + area - shared), shared / np.minimum(areas, area)


def merge(found: Found) -> Found:
    """One face per cluster of overlapping boxes, placed at their score-weighted mean."""
    boxes, points, scores = [], [], []
    left = np.argsort(-found.scores)
    while len(left):
        overlap, nesting = _overlaps(found.boxes[left], found.boxes[left[0]])
        voters = left[overlap > 0.6]
        weights = found.scores[voters] ** 4
        boxes.append(np.average(found.boxes[voters], 0, weights))
        points.append(np.average(found.points[voters], 0, weights))
        scores.append(found.scores[left[0]])
        left = left[(overlap <= OVERLAP) & (nesting <= 0.85)]
    return Found(np.reshape(boxes, (-1, 4)), np.reshape(points, (-1, 5, 2)), np.array(scores))


def second_look(network: RetinaFace, pixels: Array, box: Array) -> Found:
    """The face in `box` as seen in a mirrored crop: one face, or none."""
    transform = box_transform(box, CROP_MARGIN, CROP_SIDE) * [[-1], [1]]
    transform[0, 2] += CROP_SIDE - 1
    seen = _above(network, warp(pixels, transform, CROP_SIDE, cv2.BORDER_CONSTANT), 0.02)
    back = cv2.invertAffineTransform(transform)
    sizes = seen.boxes[:, 2:] * back[1, 1]
    corners = moved(seen.boxes[:, :2], back) - sizes * [1, 0]
    boxes, points = np.hstack([corners, sizes]), moved(seen.points, back)[:, MIRRORED_POINTS]
    same = _overlaps(boxes, box)[0] > OVERLAP
    return merge(Found(boxes, points, seen.scores).only(same)).only(slice(1))


def _are_worn(found: Found) -> Array:
    """On the head of a sure and far larger face. Enlarged, a badge or an ear passes for a face."""
    centres, heights = found.boxes[:, :2] + found.boxes[:, 2:] / 2, found.boxes[:, 3]
    is_near = np.linalg.norm(centres[:, None] - centres, axis=2) < heights
    return np.asarray((is_near & (3 * heights[:, None] < heights) & (found.scores >= SURE)).any(1))


def _reconsidered(network: RetinaFace, pixels: Array, found: Found, scale: float) -> Found:
    boxes, points, scores = (part.copy() for part in found)
    is_large = boxes[:, 2:].max(1) * scale > LARGE
    for face in np.flatnonzero(((scores < SURE) | is_large) & ~_are_worn(found))[:MOST_CROPS]:
        again = second_look(network, pixels, boxes[face])
        second = again.scores.max(initial=0.02)
        if is_large[face] and second > 0.5:
            boxes[face], points[face] = again.boxes[0], again.points[0]
        if scores[face] < SURE:  # the mean of both looks' log-odds
            yes, no = np.sqrt([scores[face] * second, (1 - scores[face]) * (1 - second)])
            scores[face] = yes / (yes + no)
    return Found(boxes, points, scores)


def find_faces(network: RetinaFace, pixels: Array, longest_side: int, threshold: float) -> Found:
    shorter, longer = sorted(pixels.shape[:2])
    scale = min(max(1, SMALLEST_SIDE / shorter), longest_side / longer)
    least = min(threshold, DOUBTFUL)
    found = look(network, pixels, scale, least)
    if shorter * scale > 1.6 * CLOSE_UP_SIDE:
        close = look(network, pixels, CLOSE_UP_SIDE / shorter, least)
        large = close.only(close.boxes[:, 2:].max(1) * scale > LARGE)
        found = Found(*map(np.concatenate, zip(found, large, strict=True)))
    found = merge(_reconsidered(network, pixels, merge(found), scale))
    return found.only(found.scores >= threshold)
