import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from engage_conversation.features import CEPSTRA, mfcc
from engage_conversation.speakers.encoder_file import find_encoder
from engage_conversation.speakers.turns import gaps, segments
from engage_conversation.speakers.voices import voices_of
from hypothesis import given, settings
from hypothesis import strategies as st

from engage_fw import (
    SAMPLE_RATE,
    Clip,
    ConfigError,
    EngageError,
    Span,
    analyze,
    joined,
    open_recording,
)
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


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(12, 300)), min_size=1, max_size=8))
def test_embeddings_are_grouped_by_voice_however_long_each_speaks(turns):
    rng, truth = np.random.default_rng(0), np.repeat(*zip(*turns, strict=True))
    # As in real speech: about 0.7 between two points of a voice, and 0.45 between voices.
    parts = (
        rng.normal(size=256),
        rng.normal(size=(5, 256))[truth],
        rng.normal(size=(len(truth), 256)),
    )
    points = 0.67 * parts[0] + 0.5 * parts[1] + 0.55 * parts[2]
    labels = voices_of(points / np.linalg.norm(points, axis=1, keepdims=True), None)
    assert len(set(zip(truth, labels, strict=True))) == len(set(truth)) == len(set(labels))


def talk(data, speakers, turns):
    """Forty seconds of each of these LibriSpeech speakers, who take turns."""
    with (data / "data/audio/labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("librispeech")]
    groups = [row["group"] for row in rows]
    long = [group for group in dict.fromkeys(groups) if groups.count(group) > 5]

    def speech(group):
        clips = (
            next(open_recording(data / "data/audio" / row["file"]).clips())
            for row in rows
            if row["group"] == group
        )
        samples = np.concatenate([clip.samples for clip in clips])
        return samples[: 40 * SAMPLE_RATE].reshape(turns, -1)

    sound = np.stack([speech(long[number]) for number in speakers], 1).ravel()
    return write_recording("a talk.wav", sound=sound)


@pytest.mark.skipif(not find_encoder(), reason="needs the voice encoder")
def test_three_voices_in_long_turns_stay_three(data):
    found = analyze(talk(data, (1, 3, 5), 2), plugin="speakers", interval=20).extras["speakers"]
    shares = [each["talk_share"] for each in found["intervals"]]
    assert found["method"] == "embeddings"
    assert len({turn["speaker"] for turn in found["turns"]}) == 3
    assert min(share[f"Speaker {n % 3 + 1}"] for n, share in enumerate(shares)) > 0.9


def test_a_missing_encoder_is_never_passed_over_in_silence(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("ENGAGE_MODEL_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "resemblyzer", None)
    path = write_recording("a.wav", sound=sample_clip().samples)
    assert analyze(path, plugin="speakers").extras["speakers"]["method"] == "bic"
    assert "engage models fetch speakers" in caplog.text
    with pytest.raises(EngageError, match="engage models fetch"):
        analyze(path, plugin="speakers", plugins={"speakers": {"method": "embeddings"}})


@pytest.mark.parametrize("options", [{}, {"method": "bic"}])
def test_real_voices_reach_the_report_the_page_and_rttm(data, options):
    path, plugins = talk(data, (1, 3), 4), {"speakers": options}
    found = analyze(path, "out", plugin="speakers", plugins=plugins, interval=40).extras["speakers"]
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


def test_the_moments_between_two_speakers_are_no_third_one():
    rng = np.random.default_rng(0)
    first, second, blend = np.eye(3, 64)
    turns = [[first] * 20, [blend] * 3, [second] * 20, [blend] * 3] * 3
    points = np.concatenate(turns) + rng.normal(0, 0.02, (138, 64))
    assert len(set(voices_of(points / np.linalg.norm(points, axis=1, keepdims=True), None))) == 2
