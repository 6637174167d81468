"""Diarization error of `--plugin speakers`, by pyannote.metrics: no collar, overlaps scored."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from contrib import datasets
from contrib.training.sound_data import load
from engage_fw import SAMPLE_RATE, Labelled, open_session
from engage_fw.crops import Array
from engage_fw.testing import write_recording

Conversation = tuple[Path, list[Labelled]]


def voices(part: str) -> list[Array]:
    """The LibriSpeech speakers with over a minute of speech: half to tune on, half to test."""
    folder, clips = datasets.reference("data/audio"), defaultdict(list)
    for row in datasets.rows(folder / "labels.csv"):
        if row["file"].startswith("librispeech"):
            clips[row["group"]].append(folder / row["file"])
    long = [paths for _, paths in sorted(clips.items()) if len(paths) >= 5]
    joined = (np.concatenate(list(map(load, paths))) for paths in long[part == "test" :: 2])
    return [samples * 0.05 / samples.std() for samples in joined]


def made_up(part: str, folder: Path, count: int = 12) -> Iterator[Conversation]:
    """Two to five speakers in turns of 3 to 30 s, with no stretch of speech used twice."""
    rng, everyone = np.random.default_rng(0), voices(part)
    for number in range(count):
        left = {
            n: everyone[n]
            for n in rng.choice(len(everyone), 2 + number % 4, replace=False).tolist()
        }
        pieces, turns = list[Array](), list[Labelled]()
        while others := [
            n
            for n in left
            if len(left[n]) > 3 * SAMPLE_RATE and not (turns and turns[-1].label == str(n))
        ]:
            speaker, length = rng.choice(others), round(3 * 10 ** rng.random() * SAMPLE_RATE)
            piece, left[speaker] = np.split(left[speaker], [length])
            start_s = turns[-1].end_s if turns else 0
            turns.append(Labelled(start_s, start_s + len(piece) / SAMPLE_RATE, str(speaker)))
            pieces.append(piece)
        yield (
            write_recording(folder / f"{number}.wav", sound=np.concatenate(pieces).clip(-1, 1)),
            turns,
        )


def _annotation(turns: list[Labelled]) -> Annotation:
    annotation = Annotation()
    for track, turn in enumerate(turns):
        annotation[Segment(turn.start_s, turn.end_s), track] = turn.label
    return annotation


def errors(conversations: Sequence[Conversation], method: str) -> dict[str, float]:
    ours, one_speaker, counted = DiarizationErrorRate(), DiarizationErrorRate(), []
    options = {"speakers": {"method": method}}
    with open_session(config=False, plugin="speakers", tone="none", plugins=options) as session:
        for path, truth in conversations:
            report = session.analyze(path)
            found = [
                Labelled(t["start_s"], t["end_s"], t["speaker"])
                for t in report.extras["speakers"]["turns"]
            ]
            whole = Timeline([Segment(0, report.duration_s)])
            ours(_annotation(truth), _annotation(found), uem=whole)
            as_one = [Labelled(t.start_s, t.end_s, "one") for t in found]
            one_speaker(_annotation(truth), _annotation(as_one), uem=whole)
            counted.append(len({t.label for t in truth}) == len({t.label for t in found}))
    return {
        "error": abs(ours),
        "confusion": ours["confusion"] / ours["total"],
        "baseline error": abs(one_speaker),
        "baseline confusion": one_speaker["confusion"] / one_speaker["total"],
        "number right": float(np.mean(counted)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("test", "tune"), default="test")
    parser.add_argument("--method", choices=("embeddings", "bic"), default="embeddings")
    arguments, meetings = parser.parse_args(), list(datasets.conversations().items())
    with tempfile.TemporaryDirectory() as folder:
        for title, conversations in (
            ("LibriSpeech", list(made_up(arguments.part, Path(folder)))),
            ("all meetings", meetings),
            ("meetings not tuned on", [m for m in meetings if not m[0].stem.startswith("trn")]),
        ):
            figures = errors(conversations, arguments.method).items()
            print(f"{title}: " + "; ".join(f"{key} {value:.3f}" for key, value in figures))


if __name__ == "__main__":
    main()
