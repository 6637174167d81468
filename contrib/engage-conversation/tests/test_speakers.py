import csv
from pathlib import Path

import numpy as np
import pytest
from engage_conversation.features import CEPSTRA, mfcc
from engage_conversation.speakers.turns import gaps, segments
from hypothesis import given, settings
from hypothesis import strategies as st

from engage_fw import SAMPLE_RATE, Clip, ConfigError, Span, analyze, joined, open_recording
from engage_fw.testing import Contract, sample_clip, write_recording


class TestSpeakers(Contract):
    stage, name = "extra", "speakers"


def voices(*turns):
    """Features of made-up voices, from (voice, seconds)."""
    rng = np.random.default_rng(0)
    centres, spreads = rng.normal(0, 1, (5, CEPSTRA)), rng.lognormal(0, 0.5, (5, CEPSTRA))
    return np.concatenate(
        [
            rng.normal(centres[voice], spreads[voice], (seconds * 100, CEPSTRA))
            for voice, seconds in turns
        ]
    ).astype(np.float32)


def test_the_features_are_librosas():
    import librosa

    samples = sample_clip().samples
    mel = librosa.feature.melspectrogram(
        y=samples, sr=SAMPLE_RATE, n_fft=512, hop_length=160, n_mels=40
    )
    expected = librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=CEPSTRA).T
    assert np.abs(mfcc(Clip(2, 14, samples, lead_s=2)) - expected[200:1400]).max() < 0.01


def test_the_number_of_speakers_is_found_or_given():
    features = voices((3, 10), (1, 8), (3, 6), (2, 9))
    found = segments(features, [Span(0, 33)])
    assert [segment.label[-1] for segment in found] == list("1213")
    assert [segment.end_s for segment in found] == pytest.approx([10, 18, 24, 33], abs=0.5)
    assert len({segment.label for segment in segments(features, [Span(0, 33)], 2)}) == 2


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 50)), max_size=4))
def test_segments_are_short_and_with_the_gaps_cover_everything(stretches):
    speech = joined(Span(start, min(70, start + length)) for start, length in stretches)
    found = segments(voices((0, 50), (1, 20)), speech)
    assert all(0 < segment.duration_s <= 20 for segment in found)
    assert sum(segment.duration_s for segment in found) == pytest.approx(
        sum(span.duration_s for span in speech)
    )
    assert joined([*found, *gaps(found, 70)], 0.03) == [Span(0, 70)]


def test_real_voices_reach_the_report_the_page_and_rttm(data):
    with (data / "data/audio/labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("librispeech")]
    groups = [row["group"] for row in rows]
    first, second = [group for group in dict.fromkeys(groups) if groups.count(group) > 5][1:4:2]

    def speech(group):
        clips = (
            next(open_recording(data / "data/audio" / row["file"]).clips())
            for row in rows
            if row["group"] == group
        )
        return np.concatenate([clip.samples for clip in clips])[: 40 * SAMPLE_RATE].reshape(4, -1)

    write_recording("a talk.wav", sound=np.stack([speech(first), speech(second)], 1).ravel())
    found = analyze("a talk.wav", "out", plugin="speakers", interval=40).extras["speakers"]
    assert {turn["speaker"] for turn in found["turns"]} == {"Speaker 1", "Speaker 2"}
    assert [each["talk_share"]["Speaker 1"] for each in found["intervals"]] == pytest.approx(
        [0.5, 0.5], abs=0.1
    )
    assert "Speaker 2 " in Path("out/report.html").read_text()
    assert Path("out/speakers.rttm").read_text().split()[:8:7] == ["SPEAKER", "Speaker_1"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"privacy_profile": "strict"}, "infers identity"),
        ({"exclude_region": "0,0,0.5,0.5"}, "voice"),
        ({"privacy": "photo"}, "voice"),
    ],
)
def test_privacy_can_forbid_it(settings, message):
    with pytest.raises(ConfigError, match=message):
        analyze("a.wav", plugin="speakers", **settings)
