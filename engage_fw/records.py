"""What passes between the stages. Times are seconds from the start of the recording."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from attrs import NOTHING, Attribute, converters, field, frozen, validators

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EMOTIONS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger")
AUDIO_LABELS = ("speech", "applause", "pause", "laughter")
SAMPLE_RATE = 16_000
BLANK = 64  # the grey of every pixel that privacy hides


def within(low: float = -math.inf, high: float = math.inf) -> Callable[..., None]:
    def check(record: object, attribute: Attribute[Any], value: float | None) -> None:
        if value is not None and not (math.isfinite(value) and low <= value <= high):
            raise ValueError(f"{attribute.name} must be between {low:g} and {high:g}, not {value}")

    return check


def number(low: float = -math.inf, high: float = math.inf, default: Any = NOTHING) -> Any:
    """A float field that must be finite and in range. A default of None makes it optional."""
    converter: Any = converters.optional(float) if default is None else float
    return field(default=default, converter=converter, validator=within(low, high))


@frozen
class Span:
    """A stretch of the recording."""

    start_s: float = field(converter=float, validator=within(0))
    end_s: float = field(converter=float, validator=within(0))

    def __attrs_post_init__(self) -> None:
        if self.end_s < self.start_s:
            raise ValueError(
                f"a stretch cannot end at {self.end_s:g} s and start at {self.start_s:g} s"
            )

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def holds(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s

    def overlap_s(self, other: Span) -> float:
        return max(0.0, min(self.end_s, other.end_s) - max(self.start_s, other.start_s))


@frozen
class Recording:
    """What is known of the file. Plugins get no path: only the decoder opens it."""

    name: str
    duration_s: float
    has_video: bool
    has_audio: bool


@frozen(eq=False)
class Frame:
    """A picture as displayed. `pixels` is read-only, height x width x 3, RGB, uint8.

    `captured_s` is when the picture appeared. Where the video stalls, frames share it.
    """

    time_s: float
    pixels: NDArray[np.uint8] = field(repr=False)
    captured_s: float = field()

    @captured_s.default
    def _when_sampled(self) -> float:
        return self.time_s

    def __attrs_post_init__(self) -> None:
        self.pixels.flags.writeable = False

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])


@frozen
class Box:
    """A rectangle in pixels of the frame, from its top left. It may reach past the edges."""

    x: float = number()
    y: float = number()
    w: float = number(0)
    h: float = number(0)

    @property
    def xywh(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.w, self.h

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns: `frame.pixels[box.slices]` is the part of the box inside the frame."""
        return (
            slice(max(0, math.floor(self.y)), max(0, math.ceil(self.y + self.h))),
            slice(max(0, math.floor(self.x)), max(0, math.ceil(self.x + self.w))),
        )

    def grown(self, sides: float, above: float, below: float) -> Box:
        """With margins that are shares of the box's own width and height."""
        x, y, w, h = self.xywh
        return Box(x - sides * w, y - above * h, w * (1 + 2 * sides), h * (1 + above + below))

    def share_in(self, other: Box) -> float:
        """The share of this box's area that lies in the other."""
        return self._shared_area(other) / max(self.w * self.h, 1e-9)

    def iou(self, other: Box) -> float:
        shared = self._shared_area(other)
        return shared / max(self.w * self.h + other.w * other.h - shared, 1e-9)

    def _shared_area(self, other: Box) -> float:
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return max(0.0, width) * max(0.0, height)


def _five_points(points: Any) -> tuple[tuple[float, float], ...] | None:
    if points is None:
        return None
    pairs = tuple((float(x), float(y)) for x, y in points)
    if len(pairs) != 5 or not all(math.isfinite(x + y) for x, y in pairs):
        raise ValueError("points must be five finite (x, y) pairs")
    return pairs


@frozen
class Detection:
    """A face in a frame.

    `points` are both eyes, the nose tip and both corners of the mouth, the picture's left first.
    """

    box: Box = field(validator=validators.instance_of(Box))
    score: float = number(0, 1)
    points: tuple[tuple[float, float], ...] | None = field(default=None, converter=_five_points)


@frozen
class HeadPose:
    """Degrees: yaw is positive towards the picture's left, pitch up, and roll clockwise."""

    yaw: float = number(-180, 180)
    pitch: float = number(-180, 180)
    roll: float = number(-180, 180)


def _action_units(units: Mapping[str, float]) -> Mapping[str, float]:
    for name, value in units.items():
        if not (
            len(name) == 4 and name.startswith("AU") and name[2:].isdigit() and 0 <= value <= 1
        ):
            raise ValueError(f"action units go like {{'AU01': 0..1}}, not {{{name!r}: {value}}}")
    return {name: float(value) for name, value in units.items()}


@frozen
class Expression:
    """One of `EMOTIONS`, and action units such as `{"AU12": 0.9}`, active from 0.5."""

    emotion: str | None = field(validator=validators.optional(validators.in_(EMOTIONS)))
    action_units: Mapping[str, float] = field(factory=dict, converter=_action_units)


@frozen(eq=False)
class Face:
    """A detection in its frame, with what earlier stages found.

    `landmarks` is read-only, 68 x (x, y) in pixels of the frame, in iBUG 300-W order.
    """

    frame: Frame
    box: Box
    score: float = 1.0
    points: tuple[tuple[float, float], ...] | None = field(default=None, converter=_five_points)
    track: int = 0
    landmarks: NDArray[np.float32] | None = field(default=None, repr=False)
    pose: HeadPose | None = None
    expression: Expression | None = None


@frozen
class FaceRecord:
    """What is kept of a face once its pixels are dropped. None means unknown.

    `counted` is False for a still picture. Landmarks and action units are kept only for
    `--per-face`, or for a fusion, report or extra plugin that `needs` or `uses` their stage.
    """

    track: int
    box: Box
    score: float
    counted: bool = True
    pose: HeadPose | None = None
    looking_away: bool | None = None
    yawning: bool | None = None
    emotion: str | None = None
    action_units: Mapping[str, float] | None = None
    landmarks: NDArray[np.float32] | None = field(default=None, repr=False, eq=False)


@frozen
class FrameRecord:
    """What is kept of a sampled frame."""

    time_s: float
    faces: tuple[FaceRecord, ...]

    @property
    def counted(self) -> list[FaceRecord]:
        return [face for face in self.faces if face.counted]


@frozen(eq=False)
class Clip(Span):
    """Sound from `start_s` to `end_s`, with `lead_s` of context before it and maybe some after.

    `samples` is read-only, mono, float32 at `SAMPLE_RATE`, with full scale at 1.
    """

    samples: NDArray[np.float32] = field(repr=False)
    lead_s: float = 0.0

    def __attrs_post_init__(self) -> None:
        self.samples.flags.writeable = False

    @property
    def first_sample_s(self) -> float:
        return self.start_s - self.lead_s

    def part(self, start_s: float, end_s: float) -> Clip:
        """The sound between two times, without context."""
        first, last = (round((t - self.first_sample_s) * SAMPLE_RATE) for t in (start_s, end_s))
        return Clip(start_s, end_s, self.samples[max(0, first) : max(0, last)])


@frozen
class AudioEvent(Span):
    """Something heard, labelled with one of `AUDIO_LABELS`. The core measures `rms_dbfs`."""

    label: str = field(validator=validators.in_(AUDIO_LABELS))
    rms_dbfs: float | None = number(default=None)


@frozen
class Tone(Span):
    """A few seconds of speech, and whether they sounded calm."""

    calm: bool


def clock(seconds: float) -> str:
    """`4:05` or `1:04:05`."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
