"""The network's answer for each step of a sound."""

import math

import numpy as np
import torch
from torch import Tensor

from engage_fw.crops import Array
from engage_plugins.audio.densenet.narrowband import with_full_band
from engage_plugins.audio.densenet.network import LABELS, STEP_SAMPLES, WINDOW_STEPS, DenseNet
from engage_plugins.inference import device_of

STRIDE = WINDOW_STEPS - 2  # the step at each end of a window is only context
WINDOWS_AT_ONCE = 4
SILENCE = 1e-5  # RMS of a step that holds nothing but rounding noise
APPLAUSE = LABELS.index("applause")
SUSPECTED = 0.2  # the chance of applause from which a step is heard again
STRETCHES = (7 / 8, 1, 9 / 8)
CONTEXT_STEPS = 4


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


def _applause_when_stretched(network: DenseNet, samples: Array, stretch: float) -> Array:
    """By the steps of the sound as it was."""
    stretched = np.fft.irfft(np.fft.rfft(samples), math.ceil(len(samples) * stretch))
    chances = step_probabilities(network, stretched)[:, APPLAUSE]
    centres = np.arange(math.ceil(len(samples) / STEP_SAMPLES)) + 0.5
    return np.asarray(np.interp(centres * stretch, np.arange(len(chances)) + 0.5, chances))


def _heard_again(network: DenseNet, samples: Array) -> Array:
    """The same, with suspected applause heard again: in other windows, faster and slower.

    Real applause stays applause. A cymbal that passed for it at one pitch mostly does not.
    """
    chances = step_probabilities(network, samples)
    suspected = np.flatnonzero(chances[:, APPLAUSE] >= SUSPECTED)
    gaps = np.flatnonzero(np.diff(suspected) > 2 * CONTEXT_STEPS) + 1
    for steps in np.split(suspected, gaps) if len(suspected) else ():
        first, end = max(0, steps[0] - CONTEXT_STEPS), steps[-1] + 1 + CONTEXT_STEPS
        excerpt = samples[first * STEP_SAMPLES : end * STEP_SAMPLES]
        again = [_applause_when_stretched(network, excerpt, stretch) for stretch in STRETCHES]
        mean = np.mean([chances[first:end, APPLAUSE], *again], 0)
        chances[steps, APPLAUSE] = mean[steps - first]
    return chances


def checked_probabilities(network: DenseNet, samples: Array) -> Array:
    """Steps x LABELS. Applause in telephone sound is also listened for with the band filled up."""
    chances = _heard_again(network, samples)
    if (filled := with_full_band(samples)) is not samples:
        in_filled = _heard_again(network, filled)[:, APPLAUSE]
        chances[:, APPLAUSE] = np.maximum(chances[:, APPLAUSE], in_filled)
    return chances
