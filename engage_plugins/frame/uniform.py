"""Sampling at even steps in time."""

import math

from engage_fw import Plugin, Recording, hookimpl

# Containers disagree on a frame's time by a few hundredths of a second. Sampling just after each
# tick keeps that from deciding on which side of a cut, or of an interval's edge, a sample falls.
DELAY_S = 0.2


def evenly_spaced(duration_s: float, frames_per_minute: float) -> list[float]:
    step = 60 / frames_per_minute
    if duration_s <= step:
        return [round(duration_s / 2, 3)]
    delay = min(DELAY_S, step / 2)
    return [round(delay + n * step, 3) for n in range(math.ceil((duration_s - delay) / step))]


class Uniform(Plugin):
    """Frames evenly spaced in time."""

    infers = ()

    @hookimpl
    def plan_frames(self, recording: Recording) -> list[float]:
        return evenly_spaced(recording.duration_s, self.context.frames_per_minute)
