"""The test kit's made-up call, and the parts that the demo's lecture shares with it.

The two public-domain portraits come with scikit-image and matplotlib.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engage_fw.errors import EngageError
from engage_fw.media.writer import write_recording
from engage_fw.records.sound import SAMPLE_RATE
from engage_fw.records.spans import Span

DURATION_S, FRAMES_PER_SECOND = 240, 1
TILE_WIDTH, TILE_HEIGHT, COLUMNS, ROWS = 320, 180, 3, 2
HEAD_RADII = (46, 66)
TURN_STEPS = 3
SLIDES, APPLAUSE = Span(120, 180), (Span(52, 58), Span(222, 232))
# When each guest looks down. The tile after theirs is a profile photo.
DISTRACTED: tuple[list[Span], ...] = (
    [Span(65, 110)],
    [Span(20, 30), Span(70, 110)],
    [Span(70, 105)],
    [Span(75, 115), Span(195, 205)],
    [],
)

Pixels = NDArray[np.uint8]


@cache
def portraits() -> tuple[Pixels, Pixels]:
    """Eileen Collins (NASA) and Grace Hopper (US Navy), each centred in a tile."""
    try:
        from matplotlib import cbook
        from PIL import Image
        from skimage import data
    except ImportError as error:
        raise EngageError(
            "the sample portraits come with the `demo` extra; install engage-fw with it"
        ) from error
    with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as picture:
        hopper = np.asarray(picture)

    def tile(pixels: Any, centre: tuple[int, int], scale: float) -> Any:
        small = cv2.resize(pixels, None, None, scale, scale, cv2.INTER_AREA)
        shift = np.array([TILE_WIDTH, TILE_HEIGHT]) / 2 - np.array(centre) * scale
        return cv2.warpAffine(
            small,
            np.column_stack([np.eye(2), shift]),
            (TILE_WIDTH, TILE_HEIGHT),
            borderMode=cv2.BORDER_REPLICATE,
        )

    return tile(data.astronaut(), (224, 118), 0.75), tile(hopper, (264, 215), 0.38)


def turn_map(yaw: float, pitch: float) -> tuple[Any, Any]:
    """For each pixel of a `turned` tile, the column and the row that it is taken from."""
    places: Any = np.indices((TILE_HEIGHT, TILE_WIDTH), np.float32)
    rows, columns = places
    for _ in range(TURN_STEPS):  # in small steps, so that the picture does not fold over
        across = (columns - TILE_WIDTH / 2) / HEAD_RADII[0]
        down = (rows - TILE_HEIGHT / 2) / HEAD_RADII[1]
        nose = 0.25 * np.exp(-(across**2 + (down - 0.1) ** 2) / 0.1)
        depth = 40 * (np.sqrt((1 - across**2 - down**4).clip(0)) + nose) / TURN_STEPS
        columns += (np.radians(yaw) * depth).astype(np.float32)
        rows += (np.radians(pitch) * depth).astype(np.float32)
    return columns, rows


def turned(tile: Pixels, yaw: float, pitch: float = 0) -> Pixels:
    """The head as if painted on a ball, and the ball turned left and up."""
    columns, rows = turn_map(yaw, pitch)
    return np.asarray(
        cv2.remap(tile, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8
    )


def _tile(number: int, time_s: float, rng: np.random.Generator) -> Pixels:
    tile: Any = portraits()[number % 2][:, :: -1 if number // 2 % 2 else 1].copy()
    if number < len(DISTRACTED):
        away = any(span.holds(time_s) for span in DISTRACTED[number])
        tile = turned(tile, rng.normal(0, 3), -45 * away)
        sway = cv2.getRotationMatrix2D((TILE_WIDTH / 2, TILE_HEIGHT), rng.normal(0, 1.5), 1)
        tile = cv2.warpAffine(
            tile, sway, (TILE_WIDTH, TILE_HEIGHT), borderMode=cv2.BORDER_REPLICATE
        )
    tile[-22:, :84] = tile[:2] = tile[:, :2] = 20
    cv2.putText(
        tile,
        f"Guest {'ABCDEF'[number]}",
        (6, TILE_HEIGHT - 6),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.5,
        (255,) * 3,
        1,
        cv2.LINE_AA,
    )
    return np.asarray(tile)


def pictures(duration_s: int = DURATION_S) -> Iterator[Pixels]:
    rng = np.random.default_rng(0)
    slide = np.full((ROWS * TILE_HEIGHT, COLUMNS * TILE_WIDTH, 3), 240, np.uint8)
    cv2.putText(
        slide, "A slide", (80, 150), cv2.FONT_HERSHEY_SIMPLEX, 2, (30, 40, 70), 3, cv2.LINE_AA
    )
    for time_s in np.arange(0, duration_s, 1 / FRAMES_PER_SECOND).tolist():
        tiles = [_tile(number, time_s, rng) for number in range(ROWS * COLUMNS)]
        rows = [
            np.hstack(tiles[first : first + COLUMNS]) for first in range(0, len(tiles), COLUMNS)
        ]
        yield slide if SLIDES.holds(time_s) else np.vstack(rows)


def sound(
    duration_s: int = DURATION_S, applause: tuple[Span, ...] = APPLAUSE
) -> NDArray[np.float32]:
    """A quiet room, and five people clapping now and then."""
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 0.001, duration_s * SAMPLE_RATE)
    time = np.arange(2048) / SAMPLE_RATE
    fading = np.exp(-time / 0.004) + 0.06 * np.exp(-time / 0.03)
    for span in applause:
        for hertz, period_s in zip(
            rng.uniform(900, 2400, 5), rng.uniform(0.2, 0.35, 5), strict=True
        ):
            hands = np.exp(-(np.log2(np.linspace(20, SAMPLE_RATE / 2, 1025) / hertz) ** 2)) + 0.1
            for start_s in np.arange(span.start_s, min(span.end_s, duration_s - 1), period_s):
                clap = np.fft.irfft(np.fft.rfft(rng.normal(0, 0.25, len(time)) * fading) * hands)
                samples[round((start_s + rng.uniform(0, 0.04)) * SAMPLE_RATE) :][: len(clap)] += (
                    clap
                )
    return samples.astype(np.float32)


def write_sample_meeting(path: Path, duration_s: int = DURATION_S) -> Path:
    """Five guests and a profile photo, with a lull at 1:30, a slide at 2:00 and applause twice."""
    portraits()
    return write_recording(path, pictures(duration_s), FRAMES_PER_SECOND, sound(duration_s))
