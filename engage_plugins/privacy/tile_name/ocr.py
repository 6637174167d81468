"""Reading the lines of text below faces."""

from collections.abc import Sequence

import cv2
import numpy as np
from attrs import frozen

from engage_fw import Box, Frame, Span, joined
from engage_fw.crops import Array
from engage_plugins.privacy.tile_name.ink import bright_lines, same_ink

LEAST_SCORE, SURE_SCORE = 0.8, 0.98
UNCHANGED = 0.93  # strict, since one changed letter can make another name


def _edges(frame: Frame, box: Box) -> Array:
    grey = cv2.cvtColor(frame.pixels[box.slices], cv2.COLOR_RGB2GRAY)
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))


@frozen(eq=False)
class Line:
    box: Box
    text: str
    is_sure: bool
    edges: Array
    frame_shape: tuple[int, ...]

    def is_in(self, frame: Frame) -> bool:
        same_size = frame.pixels.shape == self.frame_shape
        return same_size and same_ink(self.edges, _edges(frame, self.box), UNCHANGED)


class LineReader:
    def __init__(self) -> None:
        from rapidocr import RapidOCR

        self._ocr = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_vertical_padding": False,
                "Rec.rec_img_shape": [3, 48, 96],
                "Det.limit_type": "max",
                "Det.limit_side_len": 2000,
            }
        )

    def _any_text(self, frame: Frame, band: Box) -> list[Box]:
        bgr = frame.pixels[band.slices][..., ::-1].copy()
        found = (
            self._ocr(bgr, use_det=True, use_cls=False, use_rec=False).boxes
            if len(bgr) >= 8
            else None
        )
        placed = () if found is None else np.add(found, (0, band.slices[0].start))
        return [Box(*corners.min(0), *np.ptp(corners, axis=0)) for corners in placed]

    def _bright_text(self, frame: Frame, band: Box) -> list[Box]:
        return [box.grown(0.3 * box.h / box.w, 0.3, 0.3) for box in bright_lines(frame, band)]

    def new_lines(
        self, frame: Frame, faces: Sequence[Box], known: Sequence[Line], thorough: bool
    ) -> list[Line]:
        """Most captions are bright, which is quick to find. `thorough` finds the rest."""
        rows = joined(Span(max(0, f.centre[1]), max(0, f.centre[1] + 2.2 * f.h)) for f in faces)
        find, lines = self._any_text if thorough else self._bright_text, []
        for box in (
            box
            for row in rows
            for box in find(frame, Box(0, row.start_s, frame.width, row.duration_s))
        ):
            if box.w > box.h > 4 and not any(box.iou(line.box) > 0.5 for line in known):
                bgr = frame.pixels[box.slices][..., ::-1].copy()
                read = self._ocr(bgr, use_det=False, use_cls=False, use_rec=True)
                if (
                    read.txts
                    and read.scores[0] >= LEAST_SCORE
                    and sum(map(str.isalpha, read.txts[0])) >= 2
                ):
                    lines.append(
                        Line(
                            box,
                            read.txts[0],
                            read.scores[0] >= SURE_SCORE,
                            _edges(frame, box),
                            frame.pixels.shape,
                        )
                    )
        return lines
