"""What is on screen, by `--plugin scenes`, in layouts and with people that it has not seen."""

import numpy as np

from contrib.benchmarks.scoring import Figures, Settings, Trial, share
from contrib.training.screen_parts import Parts
from contrib.training.screens import LABELS, Screens
from engage_fw import analyze
from engage_fw.testing import write_recording

SCREENS, SECONDS_EACH = 600, 5


def scenes(trial: Trial) -> Figures:
    screens = Screens(Parts(trial.part), np.random.default_rng(1))
    truth = LABELS * (SCREENS // len(LABELS))
    video = write_recording(
        trial.scratch / "screens.mp4", map(screens.draw, truth), 1 / SECONDS_EACH
    )
    settings: Settings = trial.settings | {"face": "none"}
    report = analyze(video, plugin="scenes", interval=SECONDS_EACH, **settings)
    said = [interval["label"] for interval in report.extras["scenes"]["intervals"]]
    hits = [label == answer for label, answer in zip(truth, said, strict=True)]
    return {
        "accuracy": share(hits),
        **{label: share(hits[number :: len(LABELS)]) for number, label in enumerate(LABELS)},
    }
