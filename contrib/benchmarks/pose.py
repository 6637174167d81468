"""Head pose, and looking away."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from contrib import datasets
from contrib.benchmarks.scoring import Figures, Trial, best_match, f1
from contrib.training.teachers import fsanet_pose
from engage_fw import Box, analyze
from engage_fw.crops import Array
from engage_fw.testing import write_recording

ANGLES = ("yaw", "pitch", "roll")
# Pointing'04's nominal tilt is about twice the real pitch: 30 of it is a camera 15 degrees off.
FACING_TILTS = {"level": (-15, 0, 15), "camera high": (-30,), "camera low": (30,)}
LOWERED_TILTS = {"level": (-60,), "camera high": (-90,), "camera low": (-30,)}
SAMPLES, AWAY_SHARES = 60, (0.7, 0.3, 0.3, 0.2, 0.2, 0.1)


def aflw2000(trial: Trial) -> Figures:
    rows = datasets.rows(datasets.reference("data/labels/aflw2000_pose.csv"))
    truth = {
        datasets.public("aflw2000/AFLW2000") / r["file"]: r
        for r in rows
        if max(abs(float(r[a])) for a in ANGLES) <= 99
    }
    errors, reference_errors = [], []
    for path, faces in trial.faces(truth, "head_pose").items():
        x0, y0, x1, y1 = (float(truth[path][key]) for key in ("x0", "y0", "x1", "y1"))
        face = best_match(faces, Box(x0, y0, x1 - x0, y1 - y0))
        if face and face.pose:
            angles = np.array([float(truth[path][angle]) for angle in ANGLES])
            errors.append(abs(angles - [getattr(face.pose, angle) for angle in ANGLES]))
            reference_errors.append(
                abs(angles - fsanet_pose(datasets.read_rgb(path), np.array(face.box.xywh)))
            )
    return {
        "MAE": float(np.mean(errors)),
        **dict(zip(ANGLES, np.mean(errors, 0).tolist(), strict=True)),
        "found": len(errors) / len(truth),
        "FSA-Net's MAE on the same boxes": float(np.mean(reference_errors)),
    }


def _sittings(trial: Trial, camera: str) -> Iterator[list[tuple[Path, bool]]]:
    """For each person and sitting, a sequence of pictures and whether each looks away."""
    poses, rng = datasets.pointing(trial.part), np.random.default_rng(0)
    for number, sitting in enumerate(
        sorted({(pose["person"], pose["series"]) for pose in poses.values()})
    ):
        own = {
            path: (abs(int(p["pan"])), int(p["tilt"]))
            for path, p in poses.items()
            if (p["person"], p["series"]) == sitting
        }
        facing = [
            path for path, (pan, tilt) in own.items() if pan <= 15 and tilt in FACING_TILTS[camera]
        ]
        aside = [
            path
            for path, (pan, tilt) in own.items()
            if 45 <= pan <= 75 and tilt in FACING_TILTS[camera]
        ]
        lowered = [
            path for path, (pan, tilt) in own.items() if pan <= 30 and tilt in LOWERED_TILTS[camera]
        ]
        kinds = [
            (aside, lowered)[rng.integers(2)] if rng.random() < AWAY_SHARES[number % 6] else facing
            for _ in range(SAMPLES)
        ]
        yield [(kind[rng.integers(len(kind))], kind is not facing) for kind in kinds]


def _gallery(pictures: list[Path]) -> Array:
    tiles = [
        cv2.copyMakeBorder(datasets.read_rgb(path), 2, 2, 2, 2, cv2.BORDER_CONSTANT)
        for path in pictures
    ]
    return np.vstack([np.hstack(tiles[first : first + 4]) for first in range(0, len(tiles), 4)])


def looking_away(trial: Trial) -> Figures:
    """On a gallery video, so that tracking and each person's usual pose take part."""
    figures = {}
    for camera in FACING_TILTS:
        moments = list(zip(*_sittings(trial, camera), strict=True))
        video = write_recording(
            trial.scratch / "gallery.mp4",
            (_gallery([path for path, _ in each]) for each in moments),
            0.2,
        )
        analyze(video, trial.scratch / "out", per_face=True, **trial.only("head_pose", "attention"))
        said = {
            (
                int(float(r["time_s"]) // 5),
                int(
                    (float(r["y"]) + float(r["h"]) / 2) // 292 * 4
                    + (float(r["x"]) + float(r["w"]) / 2) // 388
                ),
            )
            for r in datasets.rows(trial.scratch / "out/faces.csv")
            if r["looking_away"] == r["counted"] == "1"
        }
        truth = {
            (n, tile): away for n, each in enumerate(moments) for tile, (_, away) in enumerate(each)
        }
        figures[f"F1, {camera}"] = f1(truth.values(), (key in said for key in truth))
    return figures
