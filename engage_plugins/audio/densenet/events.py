"""From the network's answer for each step to events with a start and an end."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from engage_fw import SAMPLE_RATE, AudioEvent, Clip, Span, joined
from engage_fw.crops import Array
from engage_plugins.audio.densenet.network import LABELS, STEP_SAMPLES

STEP_S = STEP_SAMPLES / SAMPLE_RATE
CONTINUING = 0.5  # of an event's threshold: once begun it goes on through weaker steps
BRIDGED_S = {"speech": 0.7, "applause": 2.0, "laughter": 0.7}
SURE_STEPS = {"speech": 1, "applause": 2, "laughter": 2}


def _runs(flags: Array) -> Iterator[Span]:
    """Stretches of True, counted in steps."""
    start = 0
    for value, group in groupby(flags):
        end = start + len(list(group))
        if value:
            yield Span(start, end)
        start = end


def events_of(
    clip: Clip, probabilities: Array, thresholds: Mapping[str, float], shortest_pause_s: float
) -> list[AudioEvent]:
    found: list[tuple[Span, str]] = []
    silent = np.ones(len(probabilities), bool)
    for label, chances in zip(LABELS, probabilities.T, strict=True):
        threshold = thresholds[label]
        for run in joined(_runs(chances >= threshold * CONTINUING), BRIDGED_S[label] / STEP_S):
            steps = slice(int(run.start_s), int(run.end_s))
            if (chances[steps] >= threshold).sum() >= SURE_STEPS[label]:
                found.append((run, label))
                silent[steps] = False
    found += [
        (run, "pause") for run in _runs(silent) if run.duration_s * STEP_S >= shortest_pause_s
    ]
    zero = clip.first_sample_s
    return [
        AudioEvent(zero + run.start_s * STEP_S, zero + run.end_s * STEP_S, label)
        for run, label in found
    ]
