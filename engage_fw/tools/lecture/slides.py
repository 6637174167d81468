"""The lecture's slides. The third is the one that loses the audience."""

import colorsys
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engage_fw.tools.demo import Pixels

INK, PAPER, MARGIN = (25, 35, 60), (250, 250, 247), 70
SKY, SUNSET = ((40, 110, 210), (190, 225, 250)), ((60, 50, 120), (250, 140, 40))
SPECTRUM = tuple(
    tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue / 16, 0.8, 0.95))
    for hue in range(13)
)


class Page(NamedTuple):
    start_s: float
    title: str
    lines: tuple[str, ...]
    colours: tuple[tuple[int, ...], ...] = ()  # of a band below the text, from left to right


PAGES = (
    Page(0, "Why is the sky blue?", ("A made-up lecture, read by a synthetic voice",), SKY),
    Page(
        30,
        "Sunlight holds every colour",
        ("Red waves are long, and blue waves are short", "Air scatters the short ones most"),
        SPECTRUM,
    ),
    Page(
        65,
        "Deriving the cross-section",
        (
            "(1)   p = a E exp(-i w t),   where   w = 2 pi c / L",
            "(2)   I = I0 8 pi^4 a^2 (1 + cos^2 q) / (L^4 R^2)",
            "(3)   s = integral of (I / I0) R^2 over the solid angle",
            "(4)   s = 128 pi^5 a^2 / (3 L^4),   with   a = (n^2 - 1) / (4 pi N)",
            "(5)   s = 8 pi^3 (n^2 - 1)^2 / (3 N^2 L^4)",
            "(6)   T = integral of N(z) s dz,   and so   I = I0 exp(-T)",
        ),
    ),
    Page(
        120,
        "Make a sky in a glass",
        ("Add a few drops of milk to water", "Shine a torch through it, and look from the side"),
        (SKY[1], SKY[0], SUNSET[1]),
    ),
    Page(150, "And why are sunsets red?", ("In the evening, the blue is lost on the way",), SUNSET),
)


def drawn(page: Page, width: int, height: int) -> Pixels:
    picture = Image.new("RGB", (width, height), PAPER)
    pen = ImageDraw.Draw(picture)
    pen.text((MARGIN, 55), page.title, INK, ImageFont.load_default(60))
    for number, line in enumerate(page.lines):
        pen.text((MARGIN, 170 + 58 * number), line, INK, ImageFont.load_default(32))
    if page.colours:
        band = Image.fromarray(np.array([page.colours], np.uint8))
        picture.paste(band.resize((width - 2 * MARGIN, 150)), (MARGIN, height - 230))
    return np.asarray(picture)
