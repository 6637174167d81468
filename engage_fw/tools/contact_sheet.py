"""Frames as the analyzers would get them, for an operator to check the exclusions on."""

import io
import math

from PIL import Image, ImageDraw, PngImagePlugin

from engage_fw.errors import ConfigError
from engage_fw.pipeline.run import Run
from engage_fw.privacy.gate import Admission
from engage_fw.records.spans import clock

SIGNATURE = "Made by engage privacy check"
CELL, COLUMNS = (480, 270), 4


def _thumbnail(admission: Admission) -> Image.Image:
    picture = Image.fromarray(admission.frame.pixels)
    picture.thumbnail(CELL)
    draw, scale = ImageDraw.Draw(picture), picture.width / admission.frame.width
    for detection in admission.faces.values():
        x, y, w, h = (side * scale for side in detection.box.xywh)
        draw.rectangle((x, y, x + w, y + h), outline="#56b4e9", width=2)
    draw.text(
        (4, 2),
        clock(admission.frame.time_s),
        "white",
        font_size=16,
        stroke_width=2,
        stroke_fill="black",
    )
    return picture


def contact_sheet(run: Run, count: int, image_format: str) -> bytes:
    """Screen every sampled frame as a real run would, and draw `count` of them, evenly spaced."""
    if not run.context.plugins.serving("plan_frames"):
        raise ConfigError("no frame would be decoded, so there is nothing to check")
    cells: dict[int, Image.Image] = {}
    for admission in run.admitted():
        cell = int(admission.frame.time_s / run.context.source.recording.duration_s * count)
        if cell not in cells:
            cells[cell] = _thumbnail(admission)
    width, height = (side + 4 for side in CELL)
    sheet = Image.new(
        "RGB", (COLUMNS * width, max(1, math.ceil(len(cells) / COLUMNS)) * height), "white"
    )
    for number, picture in enumerate(cells.values()):
        sheet.paste(picture, (number % COLUMNS * width, number // COLUMNS * height))
    (text := PngImagePlugin.PngInfo()).add_text("Comment", SIGNATURE)
    sheet.save(file := io.BytesIO(), image_format, comment=SIGNATURE, pnginfo=text)
    return file.getvalue()
