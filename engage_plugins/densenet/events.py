"""From the network's answer for each step to events with a start and an end."""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from engage_fw import SAMPLE_RATE, AudioEvent, Clip, Span, joined
from engage_plugins.crops import Array
from engage_plugins.densenet.network import LABELS, STEP_SAMPLES, WINDOW_STEPS, DenseNet
from engage_plugins.inference import device_of

STEP_S = STEP_SAMPLES / SAMPLE_RATE
STRIDE = WINDOW_STEPS - 2  # the step at each end of a window is only context
WINDOWS_AT_ONCE = 4
SILENCE = 1e-5  # RMS of a step that holds nothing but rounding noise
CONTINUING = 0.5  # of an event's threshold: once begun it goes on through weaker steps
BRIDGED_S = {"speech": 0.7, "applause": 2.0, "laughter": 0.7}
SURE_STEPS = {"speech": 1, "applause": 2, "laughter": 2}


def step_embeddings(network: DenseNet, samples: Array) -> Tensor:
    """Steps x 1024, from overlapping windows as long as those of the training."""
    steps = max(1, math.ceil(len(samples) / STEP_SAMPLES))
    padded = np.zeros((math.ceil(steps / STRIDE) * STRIDE + 2) * STEP_SAMPLES, np.float32)
    padded[STEP_SAMPLES:][: len(samples)] = samples
    sound = torch.from_numpy(padded).to(device_of(network))
    batches = torch.split(
        sound.unfold(0, WINDOW_STEPS * STEP_SAMPLES, STRIDE * STEP_SAMPLES), WINDOWS_AT_ONCE
    )
    return torch.cat(
        [network.embed(network.log_mel(batch))[:, 1:-1].flatten(0, 1) for batch in batches]
    )[:steps]


def step_probabilities(network: DenseNet, samples: Array) -> Array:
    """Steps x LABELS."""
    chances = network.events(step_embeddings(network, samples)).sigmoid().cpu().numpy()
    steps = np.pad(samples, (0, len(chances) * STEP_SAMPLES - len(samples))).reshape(
        len(chances), -1
    )
    return np.asarray(chances * (steps.std(1, keepdims=True) > SILENCE))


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
