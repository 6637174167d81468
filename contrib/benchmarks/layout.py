"""Tiles, captions and shared screens, in made-up calls whose cameras show real people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from contrib import datasets
from contrib.benchmarks.scoring import Figures, Trial, share
from engage_fw import Box, Layout, open_recording
from engage_fw.crops import Array
from engage_fw.testing import Screen, Seat, Theme, draw_call, write_recording

SCREENS, SAME_BOX = 120, 0.7
SIZES = {
    "gallery": (1, 2, 3, 4, 6, 9, 12, 16, 25, 36, 49),
    "uneven": (2, 5, 8, 11),
    "strip": (1, 2, 4, 6, 7),
    "inset": (1, 2),
    "speaker": (2, 4, 6),
}
NAMES = ("Ana", "Li", "Omar", "Priya", "Kent", "Nguyen", "Ruiz", "Jo", "Okafor", "Mori")


def _screen(rng: np.random.Generator, view: str, cameras: Sequence[Array]) -> Screen:
    is_named, off_share = rng.random() < 0.85, rng.choice([0, 0.2, 0.6])
    seats = [
        Seat(
            " ".join(rng.choice(NAMES, 2)) if is_named else "",
            None if number and rng.random() < off_share else cameras[rng.choice(len(cameras))],
        )
        for number in range(rng.choice(SIZES[view]))
    ]
    return draw_call(seats, view, Theme.random(rng), int(rng.integers(4)))


def _is_same(found: Box | None, true: Box | None) -> bool:
    return found.iou(true) > SAME_BOX if found and true else found is true


def _checks(view: str, found: Layout, truth: Layout) -> Iterator[tuple[str, bool]]:
    yield "screen", _is_same(found.screen, truth.screen)
    for tile in found.tiles:
        yield "tile precision", any(_is_same(tile.box, true.box) for true in truth.tiles)
    for true in truth.tiles:
        match = next((tile for tile in found.tiles if _is_same(tile.box, true.box)), None)
        is_found = match is not None and match.camera_on == true.camera_on
        yield f"{view}, camera {'on' if true.camera_on else 'off'}", is_found
        if match and true.camera_on and true.caption:
            yield "captions", bool(match.caption and true.caption.share_in(match.caption) > 0.85)
        elif match and true.camera_on:
            yield "no false caption", match.caption is None


def tiles(trial: Trial) -> Figures:
    webcams = sorted(datasets.reference("data/behaviours").glob("*.jpg"))[::25]
    cameras = list(map(datasets.read_rgb, [*webcams, *list(datasets.pointing(trial.part))[::20]]))
    rng, results = np.random.default_rng(int(trial.part == "test")), defaultdict(list)
    for view in [*SIZES] * (SCREENS // len(SIZES)):
        screen = _screen(rng, view, cameras)
        video = write_recording(trial.scratch / "call.mp4", [screen.pixels])
        source = open_recording(video, config=False, **trial.only() | {"measure": "none"})
        ((frame, _),) = source.frames([0])
        for name, is_right in _checks(view, frame.layout or Layout(), screen.layout):
            results[name].append(is_right)
    return {name: share(results[name]) for name in sorted(results)}
