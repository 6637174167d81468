"""What the core gives a transcriber, and what it does with the words."""

from pathlib import Path

import numpy as np
import pytest

from engage_fw import (
    SAMPLE_RATE,
    AudioEvent,
    ConfigError,
    Moment,
    Plugin,
    Timeline,
    analyze,
    hookimpl,
)
from engage_fw.testing import write_recording

SPEECH = (20, 100), (130, 130.5)


class Script(Plugin):
    """A low that starts before the speech, a highlight within it, and one with hardly any."""

    infers = ()

    @hookimpl
    def detect_audio_events(self, clips):
        return [[AudioEvent(*span, "speech") for span in SPEECH] for _ in clips]

    @hookimpl
    def fuse(self, observations):
        highlights = [Moment(80, 95, "High"), Moment(120, 140, "Applause")]
        return Timeline(observations.intervals, highlights, [Moment(10, 70, "Low")])


@pytest.fixture
def heard(install):
    clips_heard = []

    class Scribe(Plugin):
        infers = ()

        @hookimpl
        def transcribe(self, clips):
            clips_heard.extend(clips)
            return [f"Thank you, Marta Olvera. It is second {c.start_s:.0f}." for c in clips]

    install("transcriber", "scribe", Scribe)
    install("audio fusion", "script", Script)
    return clips_heard


def run(**settings):
    ramp = np.linspace(0, 0.75, 150 * SAMPLE_RATE, dtype=np.float32)
    plugins = {"audio": "script", "fusion": "script", "tone": "none", "transcriber": "scribe"}
    return analyze(write_recording("a.wav", sound=ramp), frame="none", **plugins, **settings)


def test_only_the_first_half_minute_of_speech_in_each_moment_is_transcribed(heard):
    report = run()
    assert [(clip.start_s, clip.end_s) for clip in heard] == [(19.7, 49.7), (79.7, 95.3)]
    assert [clip.samples[0] * 200 for clip in heard] == pytest.approx([19.7, 79.7], abs=0.05)
    assert report.lowlights[0].quote.endswith("second 20.")
    assert report.highlights[0].quote.endswith("second 80.")
    assert report.highlights[1].quote is None
    assert "scribe" in report.timings


def test_the_names_in_a_chat_are_hidden(heard):
    Path("chat.txt").write_text("00:00:05\tMarta Olvera:\tHello\n")
    assert run(chat="chat.txt").lowlights[0].quote == "Thank you, [name]. It is second 20."


def test_a_transcript_wins(heard):
    Path("a.vtt").write_text("WEBVTT\n\n00:30.000 --> 00:35.000\nAs it was written.\n")
    report = run(transcript="a.vtt")
    assert (report.lowlights[0].quote, heard) == ("As it was written.", [])
    assert any("nothing was transcribed" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude_name": "Ben Carter"}, "excluded person's words"),
        ({"exclude_region": "0,0,0.5,0.5"}, "excluded person's words"),
        ({"privacy_profile": "strict"}, "quotes single speakers"),
    ],
)
def test_it_is_refused_where_speakers_matter(heard, settings, message):
    with pytest.raises(ConfigError, match=message):
        run(**settings)
    assert not heard
