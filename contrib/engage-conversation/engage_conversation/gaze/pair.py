"""`pair.toml`: the two recordings, their gaze files, and the tracker that made them."""

from pathlib import Path
from typing import Literal

from attrs import field, frozen, validators


def _positive_pair(_: object, attribute: object, values: tuple[float, ...]) -> None:
    if len(values) != 2 or min(values) <= 0:
        raise ValueError(
            "resolution and field_of_view are two positive numbers each: across, and down"
        )


@frozen
class Tracker:
    resolution: tuple[float, ...] = field(validator=_positive_pair)
    field_of_view: tuple[float, ...] = field(default=(56, 40), validator=_positive_pair)
    accuracy: float = field(default=0.5, validator=validators.gt(0))
    time_column: str = "time"
    x_column: str = "x"
    y_column: str = "y"
    time_unit: Literal["s", "ms", "us", "ns", "frame"] = "s"
    origin: Literal["top-left", "bottom-left"] = "top-left"
    # The default is the limit that Pupil Player applies to its own data.
    min_confidence: float = field(default=0.6, validator=validators.ge(0))


@frozen
class Wearer:
    name: str = field(validator=validators.min_len(1))
    video: Path
    gaze: Path
    gaze_start: float = 0  # the gaze file's time at the video's first frame


@frozen
class Pair:
    tracker: Tracker
    wearer: tuple[Wearer, ...]
    offset_s: float | None = None

    def __attrs_post_init__(self) -> None:
        if len(self.wearer) not in (1, 2) or len({each.name for each in self.wearer}) < len(
            self.wearer
        ):
            raise ValueError("there must be one or two [[wearer]] tables, with different names")
