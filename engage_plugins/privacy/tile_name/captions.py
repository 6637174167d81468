"""The text of each tile's caption, which is read again only when its pixels change."""

import cv2
import numpy as np
from attrs import frozen

from engage_fw import Box, Frame, Tile
from engage_fw.crops import Array
from engage_plugins.privacy.tile_name.ocr import LineReader, Reading

CODING_NOISE = 40  # grey levels, by which no stroke of an unchanged caption differs
# In heights of a caption, to either side: where a letter may have been cut off, and where more of
# its line may stand.
MARGIN, REACH = 0.3, 8


@frozen
class Caption:
    """`line` is all that stands in the caption's row, in case the layout cut the caption short."""

    reading: Reading
    line: str = ""

    @property
    def key(self) -> str:
        """The same for two readings of one name."""
        return "".join(filter(str.isalnum, self.reading.text.casefold()))


def _widened(box: Box, heights: float) -> Box:
    return box.grown(heights * box.h / max(box.w, 1), 0, 0)


def _strokes(rgb: Array) -> Array:
    """Thin lines, whatever moves behind them."""
    side = max(3, len(rgb) // 4) | 1
    return cv2.morphologyEx(rgb[..., 1], cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))


class Captions:
    def __init__(self, reader: LineReader) -> None:
        self._reader = reader
        self._known: dict[Box, tuple[Array, Caption]] = {}
        self._lines: dict[str, str] = {}

    def of(self, frame: Frame) -> dict[Tile, Caption | None]:
        tiles = frame.layout.tiles if frame.layout else ()
        known = {t.caption: self._read(frame, t, t.caption) for t in tiles if t.caption}
        self._known = known
        return {tile: known[tile.caption][1] if tile.caption else None for tile in tiles}

    def _read(self, frame: Frame, tile: Tile, box: Box) -> tuple[Array, Caption]:
        pixels = frame.pixels[_widened(box, MARGIN).slices]
        if not pixels.size:
            return pixels, Caption(Reading())
        strokes = _strokes(pixels)
        before, caption = self._known.get(box, (pixels, None))
        is_comparable = before.shape == strokes.shape
        if caption and is_comparable and cv2.absdiff(before, strokes).max() <= CODING_NOISE:
            return before, caption
        reading = self._reader.read(pixels)
        if reading.text not in self._lines:
            row = _widened(box, REACH).within(tile.box)
            self._lines[reading.text] = self._reader.read(frame.pixels[row.slices]).text
        return strokes, Caption(reading, self._lines[reading.text])
