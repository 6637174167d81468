"""Reading the lines of text below faces."""

from collections.abc import Sequence

import cv2
import numpy as np
from attrs import frozen

from engage_fw import Box, Frame, Span, joined
from engage_plugins.crops import Array
from engage_plugins.tracking.captions import same_ink

LEAST_SCORE = 0.8
UNCHANGED = 0.93  # strict, since one changed letter can make another name
FACE_HEIGHT = 90  # text is looked for at the scale that makes faces no taller than this


def _edges(frame: Frame, box: Box) -> Array:
    grey = cv2.cvtColor(frame.pixels[box.slices], cv2.COLOR_RGB2GRAY)
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))


@frozen(eq=False)
class Line:
    box: Box
    text: str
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
                "Det.limit_type": "max",
                "Det.limit_side_len": 2000,
            }
        )

    def _boxes(self, frame: Frame, faces: Sequence[Box]) -> list[Box]:
        rows = joined(
            Span(max(0, face.centre[1]), max(0, face.centre[1] + 2.5 * face.h)) for face in faces
        )
        boxes = []
        for row in rows:
            band = frame.pixels[round(row.start_s) : round(row.end_s), :, ::-1]
            if len(band) >= 8:
                scale = min(1, 1280 / frame.width)
                found = self._ocr.text_det(
                    cv2.resize(band, None, None, scale, scale, cv2.INTER_AREA)
                ).boxes
                for corners in [] if found is None else found / scale + (0, round(row.start_s)):
                    boxes.append(Box(*corners.min(0), *np.ptp(corners, axis=0)))
        return boxes

    def new_lines(self, frame: Frame, faces: Sequence[Box], known: Sequence[Line]) -> list[Line]:
        from rapidocr.ch_ppocr_rec import TextRecInput

        boxes = [
            box
            for box in self._boxes(frame, faces)
            if box.w > box.h > 4 and not any(box.iou(line.box) > 0.5 for line in known)
        ]
        if not boxes:
            return []
        read = self._ocr.text_rec(
            TextRecInput([frame.pixels[box.slices][..., ::-1].copy() for box in boxes])
        )
        return [
            Line(box, text, _edges(frame, box), frame.pixels.shape)
            for box, text, score in zip(boxes, read.txts, read.scores, strict=True)
            if score >= LEAST_SCORE and sum(map(str.isalpha, text)) >= 2
        ]
