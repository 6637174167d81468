"""How many faces were engaged over any stretch, and how much that says."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

from attrs import frozen

from engage_fw import FrameRecord, Span

# A person's attention lasts: two looks at them closer than this are not two pieces of evidence.
MEMORY_S = 10.0
Z_90 = 1.645


@frozen
class Share:
    engaged: int
    judged: int
    looks: float  # independent ones
    frames: int

    @property
    def value(self) -> float:
        return self.engaged / self.judged

    @property
    def people(self) -> int:
        return round(self.judged / self.frames)

    @property
    def bounds(self) -> tuple[float, float]:
        """Wilson's 90% interval."""
        pull, value = Z_90**2 / self.looks, self.value
        centre = (value + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        return max(0, centre - reach), min(1, centre + reach)

    def __sub__(self, part: "Share") -> "Share":
        return Share(
            self.engaged - part.engaged,
            self.judged - part.judged,
            self.looks - part.looks,
            self.frames - part.frames,
        )


class Evidence:
    def __init__(
        self, frames: Sequence[FrameRecord], judge: Callable[[FrameRecord], list[bool]]
    ) -> None:
        verdicts = {frame.time_s: judge(frame) for frame in frames}
        self.times = [time_s for time_s, each in verdicts.items() if each]
        judged = [len(verdicts[time_s]) for time_s in self.times]
        waits = [b - a for a, b in zip([-math.inf, *self.times], self.times, strict=False)]
        self._engaged = [0, *accumulate(sum(verdicts[time_s]) for time_s in self.times)]
        self._judged = [0, *accumulate(judged)]
        self._looks = [
            0,
            *accumulate(n * min(1, wait / MEMORY_S) for n, wait in zip(judged, waits, strict=True)),
        ]

    def of_frames(self, first: int, end: int) -> Share:
        engaged, judged, looks = (
            total[end] - total[first] for total in (self._engaged, self._judged, self._looks)
        )
        return Share(int(engaged), int(judged), max(looks, judged / (end - first)), end - first)

    def during(self, span: Span) -> Share | None:
        first, end = bisect_left(self.times, span.start_s), bisect_left(self.times, span.end_s)
        return self.of_frames(first, end) if end > first else None
