import csv
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from engage_scenes import extraction, training
from engage_scenes.backbones import Backbone, views
from engage_scenes.card import Sampling
from engage_scenes.cli import app
from engage_scenes.collection import read_collection
from engage_scenes.model import POOLINGS, WIDTH, load_model
from engage_scenes.plugin import stretches
from engage_scenes.published import DINOV2_FILES
from engage_scenes.sampling import segments
from engage_scenes.sound import Sound
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from engage_fw import (
    BLANK,
    SAMPLE_RATE,
    ConfigError,
    EngageError,
    Labelled,
    Span,
    analyze,
    open_recording,
)
from engage_fw.testing import Contract, sample_clip, write_recording
from engage_fw.toolkit import Settings
from engage_fw.tools.demo import pictures, portraits

STORED = Path(__file__).with_name("model-v1.safetensors")
SMALL = Sampling(segments=4, side=32)
quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)


@pytest.fixture(scope="module", autouse=True)
def fetched(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENGAGE_MODEL_DIR", str(tmp_path_factory.mktemp("models")))
        for file in DINOV2_FILES:
            file.fetch()
        yield


class TestScenes(Contract):
    stage, name = "extra", "scenes"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def tiny_backbone(folder, seed=0):
    """Random filters are enough to tell colours apart."""
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(seed)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], layer_type="basic")
    ResNetModel(config).save_pretrained(folder)
    scale = '{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.25, 0.25, 0.25]}'
    Path(folder, "preprocessor_config.json").write_text(scale)
    return folder


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_backbone(tmp_path_factory.mktemp("backbone"))


def clip(path, colour, sound, seed):
    """Grey for two seconds, and only then in its colour."""
    rng = np.random.default_rng(seed)
    frames = [rng.normal(120 if n < 2 else colour, 12, (48, 64, 3)) for n in range(4)]
    time = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    sounds = {"hum": np.sin(time * rng.uniform(2000, 2400)), "hiss": rng.normal(0, 1, len(time))}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    samples = (0.1 * sounds[sound]).astype(np.float32) if sound else None
    return write_recording(
        Path(path), [f.clip(0, 255).astype(np.uint8) for f in frames], 1, samples
    )


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """It takes both the picture and the sound to tell the four classes apart."""
    folder = tmp_path_factory.mktemp("videos")
    colours = {"red": (220, 30, 30), "blue": (30, 30, 220)}
    kinds = [(colour, sound) for colour in colours for sound in ("hum", "hiss")]
    for seed, ((colour, sound), number) in enumerate((k, n) for k in kinds for n in range(4)):
        clip(folder / f"{colour} {sound}" / f"{number}.mp4", colours[colour], sound, seed)
    return folder


def test_fusion_and_segments_win_the_ablation_and_the_model_labels_new_videos(
    videos, backbone, monkeypatch
):
    flags = "--extractor", backbone, "--extractor", "audio", "--side", 32, "--segments", 4
    result = run("train", videos, *flags)
    assert "16 videos from 16 sources in 4 classes, scored in 4 folds" in result.stdout
    rows = result.stdout.splitlines()[2:-1]
    fused, seen, heard, lstm, first, chance = (float(row.split()[-2]) for row in rows)
    assert min(fused, lstm) > 0.95
    assert max(seen, heard, first) < 0.85
    assert chance == 0.25

    clip("new/=a.mp4", (40, 40, 210), "hum", 99)
    clip("new/b.mp4", (210, 40, 40), "hiss", 98)
    Path("new/broken.mp4").write_text("no video")
    labelled = run("classify", "new", "--model", "scenes.safetensors")
    answers = [row["label"] for row in csv.DictReader(labelled.stdout.splitlines())]
    assert (answers, labelled.exit_code) == (["blue hum", "red hiss"], 1)
    assert "broken.mp4 is left out" in labelled.stderr
    assert load_model(Path("scenes.safetensors")).audio_weights == Sound("cpu").weights

    assert "--overwrite" in run("train", videos, *flags).stderr
    monkeypatch.setattr(extraction, "open_recording", None)  # so only the cache can serve
    again = run("train", videos, *flags, "--overwrite", "--no-ablation")
    assert again.stdout.splitlines()[2].split() == rows[0].split()


def test_the_cache_follows_the_content_and_is_not_used_when_someone_is_excluded(backbone):
    def features(**privacy):
        extractors = [Backbone(str(backbone), SMALL, "cpu")]
        each = extraction.Extraction(extractors, SMALL, Settings(**privacy), Path("cache"))
        return next(iter(each.of(Path("a.mp4")).values()))

    clip("a.mp4", (220, 30, 30), None, 0)
    red = features()
    (cached,) = Path("cache").iterdir()
    cached.write_bytes(b"cut short")
    assert np.array_equal(features(), red)
    hidden = features(exclude_region=("0,0,1,1",))
    blank = views(np.full((48, 64, 3), BLANK, np.uint8), SMALL)
    assert hidden == pytest.approx(Backbone(str(backbone), SMALL, "cpu").features([blank] * 4))
    assert list(Path("cache").iterdir()) == [cached]
    clip("a.mp4", (30, 30, 220), None, 0)
    assert not np.allclose(features(), red, atol=0.01)
    with pytest.raises(ConfigError, match="no frame may be decoded"):
        features(privacy_profile="audio-only")


def test_a_backbone_may_move_but_not_change(videos):
    flags = "--side", 32, "--segments", 2, "--no-ablation", "--ten-crop", "--pooling", "lstm"
    assert run("train", videos, "--extractor", tiny_backbone("own"), *flags).exit_code == 0
    shutil.move("own", "moved")
    classify = "classify", videos / "red hum/0.mp4", "--model", "scenes.safetensors"
    assert ",red h" in run(*classify, "--backbone", "moved").stdout
    tiny_backbone("own", seed=1)
    assert "not those that the model was trained on" in run(*classify).stderr


def test_a_backbone_with_weights_missing_is_refused():
    weights = Path(tiny_backbone("own"), "model.safetensors")
    save_file(dict(list(load_file(weights).items())[1:]), weights)
    with pytest.raises(ConfigError, match="its file lacks"):
        Backbone("own", SMALL, "cpu")
    weights.unlink()
    with pytest.raises(ConfigError, match=r"has no model\.safetensors"):
        Backbone("own", SMALL, "cpu")


def test_ten_crops_are_the_corners_and_the_centre_both_ways_round():
    pixels = np.dstack([*np.indices((64, 96)), np.zeros((64, 96))]).astype(np.uint8)
    crops = views(pixels, Sampling(1, 56, ten_crop=True))
    assert [tuple(crop[0, 0, :2]) for crop in crops[:5]] == [
        (0, 0),
        (0, 40),
        (8, 0),
        (8, 40),
        (4, 20),
    ]
    assert np.array_equal(crops[5:], np.array(crops[:5])[:, :, ::-1])


def test_segments_cover_the_video_or_its_opening():
    assert segments(100, 2) == [Span(0, 50), Span(50, 100)]
    assert segments(100, 2, opening=True) == [Span(0, 1), Span(1, 2)]
    assert segments(4, 2, opening=True)[-1] == Span(0.5, 1)


def test_each_segment_hears_its_own_sound():
    applause = sample_clip().samples[6 * SAMPLE_RATE : 11 * SAMPLE_RATE]
    hum = (0.1 * np.sin(np.arange(105 * SAMPLE_RATE) / 8)).astype(np.float32)
    source = open_recording(write_recording(Path("a.m4a"), sound=np.r_[hum, applause]))
    seam_s = next(source.clips()).end_s
    spans = [Span(5, 10), Span(seam_s - 2, seam_s + 2), Span(106, 109), Span(120, 130)]
    early, across_clips, clapping, beyond = Sound("cpu").features(source, spans)
    assert np.linalg.norm(early - across_clips) < np.linalg.norm(early - clapping) / 4
    assert np.isnan(beyond).all()


def test_only_the_lstm_minds_the_order():
    torch.manual_seed(0)
    frames = torch.randn(2, 5, WIDTH)
    pools = {name: kind() for name, kind in POOLINGS.items()}
    minds = [
        n for n, pool in pools.items() if not pool(frames).allclose(pool(frames.flip(1)), atol=1e-5)
    ]
    assert minds == ["lstm"]


@quick
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(2, 9))), st.integers(0, 99))
def test_a_source_stays_in_one_fold_and_every_class_can_be_learned(more, seed):
    pairs = [(label, f"{label}-{n}") for label in range(3) for n in range(2)]
    labels, sources = map(np.array, zip(*pairs, *((k, f"s{n}") for k, n in more), strict=True))
    fold = training.folds(labels, sources, seed)
    assert all(len(set(fold[sources == source])) == 1 for source in sources)
    assert all(set(labels[fold != number]) == {0, 1, 2} for number in fold)


def files(*names):
    for name in names:
        (path := Path("videos", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a" if "copy" in name else name)
    return Path("videos")


def test_clips_of_one_source_are_grouped_and_strays_passed_over():
    folder = files(
        *("a/v_A_g01_c01.avi", "a/v_A_g01_c02.AVI", "a/v_A_g02_c01.avi", "a/Talk part 2.mp4"),
        *("b/talk/1.mp4", "b/clip1.mp4", "b/clip2.mp4", "b/copy.mp4", "b/copy (2).mp4"),
        *("b/._clip1.mp4", "b/Thumbs.db", ".cache/x.mp4", "notes/read me.txt"),
    )
    sources = [Path(video.source).name for video in read_collection(folder)]
    assert sources == [
        *("talk", "v_a_g01", "v_a_g01", "v_a_g02"),
        *("clip1.mp4", "clip2.mp4", "copy (2).mp4", "talk"),
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ((), "there is no folder"),
        (("a/1.mp4", "a/2.mp4", "3.mp4"), "two at least"),
        (("a/1.mp4", "a/2.mp4", "b/x_c01.mp4", "b/x_c02.mp4"), "class b needs videos from two"),
        (("a/1.mp4", "a/copy.mp4", "b/2.mp4", "b/copy.mp4"), "same video in two classes"),
    ],
)
def test_a_folder_that_cannot_be_learned_from_is_refused(names, message):
    result = run("train", files(*names))
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_band_has_gaps_where_frames_are_missing_or_blank():
    labels = {0.2: "a", 5.2: "a", 10.2: "b", 15.2: None, 20.2: "b", 25.2: "b", 90.2: "b"}
    assert stretches(labels, 93, 5) == [
        Labelled(0, 10.2, "a"),
        Labelled(10.2, 15.2, "b"),
        Labelled(20.2, 30.2, "b"),
        Labelled(90.2, 93, "b"),
    ]
    assert stretches({30: "a"}, 60, 60) == [Labelled(0, 60, "a")]
    assert stretches({}, 60, 5) == []


def labels_in(report):
    return [interval["label"] for interval in report.extras["scenes"]["intervals"]]


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    from skimage import data

    gallery, *_, slide = pictures(121)
    screens = gallery, portraits()[0], slide, data.coffee()
    frames = [cv2.resize(screen, (640, 360)) for screen in screens for _ in range(2)]
    return write_recording(tmp_path_factory.mktemp("event") / "event.mp4", frames, 0.2)


def test_each_interval_gets_its_label_and_the_page_a_band(event):
    options = {"scenes": {"look_every_s": 5, "backbones": []}}  # for two plugins of that name
    report = analyze(event, "out", plugin="scenes", frame="scenes", interval=10, plugins=options)
    assert labels_in(report) == ["gallery", "speaker", "slides", "other"]
    assert report.extras["scenes"]["intervals"][1] == {
        "start_s": 10,
        "end_s": 20,
        "label": "speaker",
    }
    page = Path("out/report.html").read_text("utf-8")
    assert "On screen" in page
    assert "slides 98%" in page


def test_a_run_downloads_no_model(event, monkeypatch, tmp_path):
    monkeypatch.setenv("ENGAGE_MODEL_DIR", str(tmp_path))
    with pytest.raises(EngageError, match="engage models fetch"):
        analyze(event, plugin="scenes")
    for name in "someone/model", "not a name":
        with pytest.raises(ConfigError, match="hf download"):
            Backbone(name, SMALL, "cpu")


def test_it_sees_no_excluded_pixel(event, monkeypatch):
    seen, features = [], Backbone.features
    monkeypatch.setattr(Backbone, "features", lambda *a: seen.extend(a[1]) or features(*a))
    analyze(event, plugin="scenes", face="none", exclude_region="0,0,0.5,1")
    assert len(seen) == 8
    assert all((view[:, : len(view) // 2] == BLANK).all() for (view,) in seen)
    assert labels_in(analyze(event, plugin="scenes", exclude_region="0,0,1,0.9")) == [None]


def test_a_recording_without_video_has_no_scenes():
    report = analyze(write_recording(Path("a.m4a"), sound=sample_clip().samples), plugin="scenes")
    assert (labels_in(report), report.bands) == ([None], ())


def test_a_stored_model_answers_as_it_did():
    model = load_model(STORED)
    video = {each.fingerprint: np.ones((2, each.width)) for each in model.card.features}
    assert model.chances([video])[0] == pytest.approx([0.4014, 0.5986], abs=1e-3)


def test_the_meeting_is_a_gallery_with_a_minute_of_slides_whoever_opts_out(data):
    off = dict.fromkeys(("landmarks", "head_pose", "emotion", "audio"), "none")
    report = analyze(
        data / "data/meeting/meeting.mp4",
        plugin="scenes",
        frames_per_minute=4,
        interval=30,
        exclude_region="0.25,0.1,0.25,0.5",
        **off,
    )
    assert labels_in(report) == ["gallery"] * 6 + ["slides"] * 2 + ["gallery"] * 2
