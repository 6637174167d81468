"""Portraits and rooms that are drawn around a real face, since FairFace's crops end at the chin.

Places and lengths are in face heights from the centre of the face, with y downwards.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contrib.training import packs, webcam
from contrib.training.gestures import SIDE, UNIT
from contrib.training.loop import Rng
from contrib.training.packs import Sample
from engage_fw.crops import Array, moved

SIZE = round(4.2 * UNIT), round(3.7 * UNIT)
CENTRE = np.array([2.1, 1.3]) * UNIT
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
SKIN = np.array([1, 0.74, 0.62])


def _colour(rng: Rng) -> Array:
    """Mostly dull, and now and then like skin, as wood and beige walls are."""
    kind = rng.random()
    if kind < 0.15:
        return np.asarray(SKIN * rng.uniform(90, 250) + rng.normal(0, 8, 3))
    return np.asarray(rng.uniform(10, 240) + rng.normal(0, 7 if kind < 0.65 else 50, 3))


def _surface(rng: Rng, colour: Array, size: Sequence[int], rough: float, cells: ArrayLike) -> Array:
    """A colour under uneven light. Unequal `cells` down and across give folds or strands."""
    light = np.ones(size[::-1], np.float32)
    for grid in rng.integers(2, 5, 2), cells:
        light *= cv2.resize(rng.normal(1, rough, np.array(grid)), size, None, 0, 0, cv2.INTER_CUBIC)
    return np.asarray((light[..., None] * colour).clip(0, 255).astype(np.uint8))


def _piece_of(rng: Rng, rooms: Sequence[Array], size: Sequence[int]) -> Array:
    room = rooms[int(rng.integers(len(rooms)))]
    side = int(min(room.shape[:2]) * rng.uniform(0.3, 1))
    top, left = rng.integers(np.array(room.shape[:2]) - side + 1)
    piece = cv2.resize(room[top : top + side, left : left + side], size)
    return cv2.transform(piece, np.diag(rng.normal(1, 0.15, 3)))


def backdrop(rng: Rng, rooms: Sequence[Array]) -> Array:
    """A wall or a real room, behind anything from no clutter to a heap of it."""
    size = SIDE, SIDE
    wall = _surface(rng, _colour(rng), size, 0.08, rng.integers(2, 30, 2))
    canvas = _piece_of(rng, rooms, size) if rng.random() < 0.4 else wall
    fills = [_piece_of(rng, rooms, size), wall] + [
        _surface(rng, _colour(rng), size, rng.uniform(0.02, 0.3), rng.integers(2, 90, 2))
        for _ in range(6)
    ]
    count = int(webcam.log_uniform(rng, 0.5, 500))
    reaches = [webcam.log_uniform(rng, 2, 700 / (count + 9) ** 0.6) for _ in range(count)]
    for reach in sorted(reaches, reverse=True):
        outline = (webcam.CIRCLE, SQUARE, rng.normal(0, 1, (5, 2)))[
            rng.choice(3, p=(0.25, 0.55, 0.2))
        ]
        slimness = webcam.log_uniform(rng, 0.05, 1)
        degrees = rng.normal(rng.choice([0, 90]), rng.choice([2, 40]))
        placing = cv2.getRotationMatrix2D((0, 0), degrees, reach)
        placing[:, 2] = rng.uniform(0, SIDE, 2)
        points = moved(np.multiply(outline, (1, slimness)), placing).astype(np.int32)
        area = cv2.fillPoly(np.zeros(size, np.uint8), [points], 1)
        cv2.copyTo(fills[rng.integers(len(fills))], area, canvas)
    return cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.2))


class _Figure:
    def __init__(self, rng: Rng) -> None:
        self.rng = rng
        self.rgb: Array = np.zeros((*SIZE[::-1], 3), np.uint8)
        self.mask = np.zeros(SIZE[::-1], np.uint8)

    def area(self, outline: ArrayLike) -> Array:
        corners = np.asarray(outline) + self.rng.normal(0, 0.015, np.shape(outline))
        return cv2.fillPoly(np.zeros_like(self.mask), [(corners * UNIT + CENTRE).astype(int)], 255)

    def paint(self, area: Array, surface: Array, softness: float = 0.8) -> None:
        opacity = cv2.GaussianBlur(area, (0, 0), softness).astype(np.float32) / 255
        self.rgb = cv2.blendLinear(surface, self.rgb, opacity, 1 - opacity)
        self.mask |= area

    def oval(self, centre: ArrayLike, radii: ArrayLike, surface: Array) -> None:
        self.paint(self.area(webcam.CIRCLE * radii + centre), surface)


def _draw_body(figure: _Figure, skin: Array, cloth: Array) -> None:
    rng = figure.rng
    lean, neck, drop = rng.normal(0, 0.12), rng.uniform(0.24, 0.36), rng.uniform(0.4, 0.8)
    shoulder, slope = rng.uniform(0.85, 1.35), rng.uniform(0.2, 0.5)
    half = np.array([(neck + 0.05, drop), (shoulder, drop + slope), (shoulder + 0.2, drop + 0.9)])
    half = np.vstack([half, (shoulder + rng.uniform(0.2, 0.55), 2.6)])
    torso = np.vstack([half, half[::-1] * (-1, 1)]) + np.array([lean, 0])
    if rng.random() < 0.3:  # a hood or a collar
        figure.oval((lean, drop - 0.05), rng.uniform((0.45, 0.2), (0.75, 0.45)), cloth)
    if rng.random() < 0.12:  # bare shoulders
        figure.paint(figure.area(torso), skin)
        torso = torso * (rng.uniform(0.55, 0.8), 1)
    figure.paint(figure.area(torso), cloth)
    neckline = drop + webcam.log_uniform(rng, 0.1, 0.8)
    throat = [(neck, 0.1), (neck + lean, drop), (neck * rng.random() + lean, neckline)]
    throat += [(-neck * rng.random() + lean, neckline), (lean - neck, drop), (-neck, 0.1)]
    if rng.random() < 0.85:
        figure.paint(figure.area(throat), skin)


def _draw_emblem(figure: _Figure, backdrops: Sequence[Array]) -> None:
    """A logo, a print or a pocket on the chest. None of them is a phone."""
    rng = figure.rng
    corners = (webcam.CIRCLE, SQUARE, rng.normal(0, 0.8, (7, 2)))[rng.integers(3)]
    radii = rng.uniform(0.07, (0.4, 0.22))
    area = figure.area(np.multiply(corners, radii) + rng.uniform((-0.8, 1.1), (0.8, 1.9)))
    if rng.random() < 0.6:  # an outline, with lettering or strokes in it
        strokes = cv2.resize(rng.integers(0, 256, rng.integers(25, 70, 2), np.uint8), SIZE)
        area[(cv2.erode(area, np.ones((4, 4))) > 0) & (strokes < rng.uniform(110, 200))] = 0
        surface = _surface(rng, rng.uniform(40, 255, 3), SIZE, 0.05, (9, 9))
    else:
        surface = _piece_of(rng, backdrops, SIZE)
    figure.paint(area & figure.mask, surface, 0.5)


def portrait(rng: Rng, face: Sample, backdrops: Sequence[Array]) -> Sample:
    """A person with their hands down, as `webcam_scenes.made_up` takes one."""
    (x, y, w, h), figure = face["box"], _Figure(rng)
    placing = cv2.getRotationMatrix2D((x + w / 2, y + h / 2), rng.normal(0, 8), UNIT / h)
    placing[:, 2] += CENTRE - (x + w / 2, y + h / 2)
    crop = packs.decoded(face["content"])
    photo = cv2.warpAffine(crop, placing, SIZE, borderMode=cv2.BORDER_REPLICATE)
    points = moved(face["points"], placing)
    tone = np.median(cv2.getRectSubPix(photo, (20, 14), points[2].tolist()), (0, 1))
    skin = _surface(rng, tone * rng.uniform(0.6, 1), SIZE, 0.08, (14, 14))
    shade = webcam.log_uniform(rng, 12, 190) * np.array([1, *np.cumprod(rng.uniform(0.75, 1, 2))])
    hair = _surface(rng, shade, SIZE, 0.25, (rng.integers(3, 12), rng.integers(30, 110)))
    cloth = _surface(rng, _colour(rng), SIZE, rng.uniform(0.02, 0.2), rng.integers(3, 40, 2))
    _draw_body(figure, skin, _piece_of(rng, backdrops, SIZE) if rng.random() < 0.15 else cloth)
    for _ in range(rng.choice(3, p=(0.45, 0.4, 0.15))):
        _draw_emblem(figure, backdrops)
    half_width = w / h / 2
    if rng.random() < 0.4:  # long hair
        for side in -1, 1:
            length = rng.uniform(0.45, 1)
            centre = side * (half_width + rng.uniform(0, 0.1)), length - 0.45
            figure.oval(centre, (rng.uniform(0.1, 0.22), length), hair)
    radii = half_width + rng.uniform(0.03, 0.2), rng.uniform(0.42, 0.6)
    figure.oval(rng.normal((0, -0.22), (0.06, 0.03)), radii, skin if rng.random() < 0.08 else hair)
    margin = rng.uniform(1, 1.25, 2)
    figure.paint(
        figure.area(webcam.CIRCLE * (half_width, 0.5) * margin), photo, rng.uniform(0.8, 2)
    )
    if rng.random() < 0.15:  # headphones
        for side in -1, 1:
            figure.oval((side * (half_width + 0.07), 0), (0.12, 0.22), cloth[::-1].copy())
    if rng.random() < 0.15:
        webcam.add_glasses(rng, figure.rgb, points)
    if rng.random() < 0.04:
        webcam.add_mask(rng, figure.rgb, points)
    return {
        "content": cv2.imencode(".jpg", figure.rgb[..., ::-1])[1].tobytes(),
        "box": np.array([*(CENTRE - (half_width * UNIT, UNIT / 2)), 2 * half_width * UNIT, UNIT]),
        "points": points,
        "mask": cv2.erode(figure.mask, np.ones((3, 3))),
        "size": SIZE,
        "has_body": True,
    }
