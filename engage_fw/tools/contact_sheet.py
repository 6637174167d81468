"""Frames as the analyzers would get them, for an operator to check the exclusions on."""

import io
import math

from PIL import Image, ImageDraw, PngImagePlugin

from engage_fw.errors import ConfigError
from engage_fw.pipeline.run import Run
from engage_fw.privacy.gate import Admission, visible_faces
from engage_fw.records.spans import clock

SIGNATURE = "Made by engage privacy check"
CELL, MOST_LARGE_CELLS = (960, 540), 100  # more than that many frames are drawn at half the size
GAP, LETTERS = 4, 20  # pixels
# By the gate's verdict. These colours stay apart for colour-blind readers.
MARKS = {
    True: ("analysed", "#56b4e9"),
    False: ("excluded", "#d55e00"),
    None: ("uncleared", "#f0e442"),
}
LEGEND = "Blue: analysed. Red: excluded by the rules. Yellow: uncleared, and so left out too."


def _write(draw: ImageDraw.ImageDraw, place: tuple[float, float], text: str, colour: str) -> None:
    draw.text(place, text, colour, font_size=0.7 * LETTERS, stroke_width=2, stroke_fill="black")


def _thumbnail(admission: Admission, size: tuple[int, int]) -> Image.Image:
    frame = admission.frame
    picture = Image.fromarray(frame.pixels)
    picture.thumbnail(size)
    draw = ImageDraw.Draw(picture)
    analysed = dict.fromkeys((face.box for face in visible_faces(frame, admission.faces)), True)
    for box, verdict in {**analysed, **admission.left_out}.items():
        (label, colour), (x, y, w, h) = MARKS[verdict], box.scaled(picture.width / frame.width).xywh
        draw.rectangle((x, y, x + w, y + h), outline=colour, width=2)
        if not verdict:
            _write(draw, (x + 3, y + 2), label, colour)
    _write(draw, (4, 2), clock(frame.time_s), "white")
    return picture


def contact_sheet(run: Run, count: int, image_format: str) -> bytes:
    """Screen every sampled frame as a real run would, and draw `count` of them, evenly spaced."""
    if not run.context.plugins.serving("plan_frames"):
        raise ConfigError("no frame would be decoded, so there is nothing to check")
    width, height = CELL if count <= MOST_LARGE_CELLS else (CELL[0] // 2, CELL[1] // 2)
    cells: dict[int, Image.Image] = {}
    for admission in run.admitted():
        cell = int(admission.frame.time_s / run.context.source.recording.duration_s * count)
        if cell not in cells:
            cells[cell] = _thumbnail(admission, (width, height))
    columns = max(2, round(math.sqrt(len(cells) / 3)))
    width, height, top = width + GAP, height + GAP, 2 * LETTERS
    size = columns * width, top + math.ceil(len(cells) / columns) * height
    sheet = Image.new("RGB", size, "white")
    ImageDraw.Draw(sheet).text((GAP, LETTERS // 2), LEGEND, "black", font_size=LETTERS)
    for number, picture in enumerate(cells.values()):
        sheet.paste(picture, (number % columns * width, top + number // columns * height))
    (text := PngImagePlugin.PngInfo()).add_text("Comment", SIGNATURE)
    sheet.save(file := io.BytesIO(), image_format, comment=SIGNATURE, pnginfo=text)
    return file.getvalue()
