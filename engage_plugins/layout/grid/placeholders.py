"""A tile whose camera is off shows plain ground, with a name or an avatar in the middle."""

import cv2
import numpy as np
from attrs import frozen

from engage_fw import Box
from engage_plugins.layout.grid.canvas import DARK, Canvas

EDGE_SHARE = 0.04  # of a tile's height, which its outline may take
CORNER_WIDTH, CORNER_HEIGHT = 0.36, 0.2  # of the tile: room for captions and icons
OFF_CENTRE_ACROSS, OFF_CENTRE_DOWN = 0.025, 0.09
PLAIN_SHARE = 0.7


@frozen
class Placeholder:
    emblem: Box | None  # only one that is in the middle
    is_dark: bool  # and of one colour

    @property
    def has_avatar(self) -> bool:
        return self.emblem is not None and abs(self.emblem.w / self.emblem.h - 1) < 0.1

    def frames(self, face: Box) -> bool:
        """Whether a face is that of a profile picture, and not of someone in a dark room."""
        is_larger = self.emblem is not None and self.emblem.h > 1.2 * face.h
        return self.is_dark and self.has_avatar and is_larger

    @property
    def name(self) -> Box | None:
        """The emblem, if it is a line of text."""
        emblem = self.emblem
        return emblem.grown(0.04, 0.2, 0.2) if emblem and emblem.w > 2 * emblem.h else None


def placeholder_in(canvas: Canvas, tile: Box, caption: Box | None = None) -> Placeholder | None:
    edge = round(EDGE_SHARE * tile.h) + 2
    inner = Box(tile.x + edge, tile.y + edge, tile.w - 2 * edge, tile.h - 2 * edge)
    rows, columns = inner.slices
    ink = canvas.ink[rows, columns].copy()
    if min(ink.shape) < 8:
        return None
    wide, tall = int(CORNER_WIDTH * tile.w) - edge, max(1, int(CORNER_HEIGHT * tile.h) - edge)
    for band in (ink[:tall], ink[-tall:]):
        band[:, :wide] = band[:, -wide:] = 0
    if caption:
        x, y, w, h = caption.xywh
        ink[Box(x - columns.start - h, y - rows.start - 3, w + 2 * h, h + 6).slices] = 0
    grey, plain_share = canvas.ground(inner)
    is_plain = grey < DARK and plain_share > PLAIN_SHARE
    x, y, w, h = cv2.boundingRect(ink)
    if np.count_nonzero(ink) < 8:
        return Placeholder(None, True) if is_plain else None
    emblem = Box(columns.start + x, rows.start + y, w, h)
    across, down = abs(np.subtract(emblem.centre, tile.centre))
    is_centred = across <= OFF_CENTRE_ACROSS * tile.w + 1 and down <= OFF_CENTRE_DOWN * tile.h
    is_apart = min(x, y) > 0 and y + h < ink.shape[0] and x + w < ink.shape[1]
    found = Placeholder(emblem if is_centred else None, is_plain)
    # Some platforms shade the ground behind an avatar, and a light theme has a light one.
    is_drawn = is_plain or found.has_avatar or (is_centred and plain_share > PLAIN_SHARE)
    return found if is_apart and is_drawn else None


def _bars(picture: Box, tile: Box) -> list[Box]:
    """Left and right of a picture, clear of its blurred edge and of the captions."""
    top, height, width = tile.y + 0.22 * tile.h, 0.56 * tile.h, picture.x - tile.x
    return [Box(x + 3, top, max(1, width - 6), height) for x in (tile.x, picture.x + picture.w)]


def _are_plain(canvas: Canvas, bars: list[Box]) -> bool:
    (left, left_share), (right, right_share) = map(canvas.ground, bars)
    return left < DARK and abs(left - right) <= 3 and min(left_share, right_share) > PLAIN_SHARE


def with_bars(canvas: Canvas, picture: Box) -> Box | None:
    """The 16:9 tile around a narrower picture that has plain, dark bars at both sides."""
    width = round(picture.h * 16 / 9)
    tile = Box(round(picture.centre[0] - width / 2), picture.y, width, picture.h)
    fits = width > 1.12 * picture.w + 12 and tile.share_in(canvas.box) > 0.97
    return tile if fits and _are_plain(canvas, _bars(picture, tile)) else None


def holds_square_picture(canvas: Canvas, tile: Box) -> bool:
    """Profile pictures are square, and cameras are not."""
    picture = Box(round(tile.centre[0] - tile.h / 2), tile.y, tile.h, tile.h)
    if tile.w < 1.3 * tile.h or not _are_plain(canvas, _bars(picture, tile)):
        return False
    sides = np.add.outer([picture.x, picture.x + picture.w], np.arange(-2, 3))
    return bool(canvas.upright_edge(sides, tile.y, tile.y + tile.h).max(1).min() > 0.6)
