"""The built-in audio plugins."""

import numpy as np
import pytest

from engage_fw import SAMPLE_RATE, Clip, Span, load_plugin
from engage_fw.testing import sample_clip
from engage_fw.tools import demo
from engage_plugins.audio import steps
from engage_plugins.audio.densenet.plugin import DenseNetEvents
from engage_plugins.audio.network import STEP_SAMPLES


@pytest.fixture(scope="module", params=["densenet", "compact"])
def plugin(request):
    return load_plugin("audio", request.param)


def heard(plugin, clip):
    (events,) = plugin.detect_audio_events([clip])
    return [(e.label, e.start_s, e.end_s) for e in events if e.label != "pause"]


def applause(start_s, end_s, tolerance_s=0.8):
    return "applause", *(pytest.approx(time_s, abs=tolerance_s) for time_s in (start_s, end_s))


@pytest.mark.parametrize("gain", [1, 0.01])
def test_applause_is_one_event_at_any_level(plugin, gain):
    assert heard(plugin, Clip(100, 112, sample_clip().samples * gain, 2)) == [applause(104, 109)]


@pytest.mark.parametrize("start_s", np.random.default_rng(0).uniform(0, 14, 12).round(2))
def test_applause_keeps_its_edges_wherever_it_falls(plugin, start_s):
    clip = Clip(0, 20, demo.sound(20, (Span(start_s, start_s + 5),)))
    assert heard(plugin, clip) == [applause(start_s, start_s + 5)]


def test_applause_at_one_pitch_only_is_doubted(plugin, monkeypatch):
    def by_pitch(network, samples, wanted=None):
        """Takes 1,000 Hz exactly for applause, and anything from 3,000 Hz up."""
        rows = np.pad(samples, (0, -len(samples) % STEP_SAMPLES)).reshape(-1, STEP_SAMPLES)
        spectra = abs(np.fft.rfft(rows))
        hertz = spectra.argmax(1) * SAMPLE_RATE / STEP_SAMPLES * (spectra.max(1) > 500)
        return np.outer((abs(hertz - 1000) < 10) | (hertz > 3000), [0.0, 0.85, 0.0])

    monkeypatch.setattr(steps, "step_probabilities", by_pitch)
    hertz = np.repeat([0, 1000, 0, 4000], [2, 5, 20, 30])
    time = np.arange(STEP_SAMPLES) / SAMPLE_RATE
    samples = np.sin(2 * np.pi * hertz[:, None] * time).ravel()
    assert heard(plugin, Clip(0, 36.48, samples)) == [applause(27 * 0.64, 57 * 0.64, 1e-6)]


def test_silence_is_a_pause_that_no_network_hears(plugin, monkeypatch):
    monkeypatch.delattr(steps, "window_embeddings")
    (events,) = plugin.detect_audio_events([Clip(0, 32, np.zeros(32 * SAMPLE_RATE, np.float32))])
    assert [(e.label, e.start_s, e.end_s) for e in events] == [("pause", 0, 32)]


def test_compact_needs_no_weights_of_densenet(monkeypatch, tmp_path):
    monkeypatch.setattr(DenseNetEvents, "shipped_weights", tmp_path / "removed.safetensors")
    plugin = load_plugin("audio", "compact")
    assert [path.parent.name for path in plugin.weight_files()] == ["compact"]
    assert [label for label, *_ in heard(plugin, sample_clip())] == ["applause"]
