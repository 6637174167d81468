"""Reading one line of text, with the recognition network in RapidOCR's package.

RapidOCR's own reader gives one score for a line, which hides a letter that it guessed or dropped.
"""

import unicodedata
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from attrs import frozen

from engage_fw.crops import Array

HEIGHT, NARROWEST, WIDEST = 48, 64, 1600  # pixels of the network's input
SCRIPTS = ("LATIN", "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA")  # it knows Greek only as symbols
SURE_MEAN, SURE_LETTER, EXACT_LETTER = 0.9, 0.5, 0.9  # probabilities
# In the network's steps, each a sixth of the line's height: more than that holds unread letters.
WIDEST_GAP, WIDEST_MARGIN = 8, 12


def network_file() -> Path:
    folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
    return max(folder.glob("PP-OCR*_rec_small.onnx"))


@frozen
class Reading:
    text: str = ""
    is_sure: bool = False  # it is the whole line, give or take a letter
    is_exact: bool = False


class LineReader:
    def __init__(self) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._network = onnxruntime.InferenceSession(network_file().read_bytes(), options)
        known = self._network.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._alphabet = ["", *filter(None, known), " "]  # the first stands for "no new letter"

    def can_spell(self, name: str) -> bool:
        letters = set(filter(str.isalpha, unicodedata.normalize("NFKC", name)))
        is_taught = all(unicodedata.name(letter, "").startswith(SCRIPTS) for letter in letters)
        return is_taught and letters.issubset(self._alphabet)

    def read(self, rgb: Array) -> Reading:
        if min(rgb.shape[:2]) < 4:
            return Reading()
        width = int(np.clip(HEIGHT * rgb.shape[1] / rgb.shape[0], NARROWEST, WIDEST))
        line = cv2.resize(rgb, (width, HEIGHT), interpolation=cv2.INTER_CUBIC)
        batch = cv2.dnn.blobFromImage(line, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
        (chances,) = self._network.run(None, {self._network.get_inputs()[0].name: batch})[0]
        best = chances.argmax(1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[index] for index in best[starts])
        steps = starts[[sign.isalnum() for sign in text]] if len(text) == len(starts) else starts
        if len(steps) < 2:
            return Reading(text.strip())
        # A letter may be spread over two steps, and is then surer in one of them.
        sureness = np.maximum(
            *(chances[np.minimum(steps + n, len(best) - 1), best[steps]] for n in (0, 1))
        )
        is_whole = (
            np.diff(starts).max() <= WIDEST_GAP
            and max(starts[0], len(best) - starts[-1]) <= WIDEST_MARGIN
        )
        is_sure = bool(is_whole and sureness.mean() >= SURE_MEAN and sureness.min() >= SURE_LETTER)
        return Reading(text.strip(), is_sure, is_sure and bool(sureness.min() >= EXACT_LETTER))
