"""Finding faces: in photographs, in galleries, behind masks, and evenly across groups of people."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from contrib import datasets
from contrib.benchmarks.scoring import Figures, Trial, share
from engage_fw import Box
from engage_fw.crops import Array

LONGEST_SIDE, LEAST_IOU, SMALLEST_FACE, SMALLEST_FALSE_BOX = 960, 0.4, 40, 32
RACES = ("white", "black", "asian", "indian", "other")
AGES = {13: "under 13", 30: "13-29", 60: "30-59", 999: "60 and over"}


def wider(trial: Trial) -> Figures:
    truth, scales = {}, {}
    pictures = datasets.more_wider("tune") if trial.part == "tune" else datasets.wider("val")
    for number, (path, faces) in enumerate(pictures.items()):
        rgb = datasets.read_rgb(path)
        scale = min(1, LONGEST_SIDE / max(rgb.shape[:2]))
        wanted = (faces[:, 3] >= SMALLEST_FACE) & (faces[:, 4] < 2) & (faces[:, 5] == 0)
        small = trial.saved(
            f"wider{number}", cv2.resize(rgb, None, None, scale, scale, cv2.INTER_AREA)
        )
        scales[small] = scale
        truth[small] = [
            (Box(*box), bool(w)) for box, w in zip(faces[:, :4] * scale, wanted, strict=True)
        ]
    scored = []
    for path, found in trial.faces(truth).items():
        unclaimed = [box for box, wanted in truth[path] if wanted]
        for face in sorted(found, key=lambda face: -face.score):
            nearest = max(unclaimed, key=face.box.iou, default=None)
            if nearest and face.box.iou(nearest) >= LEAST_IOU:
                unclaimed.remove(nearest)
                scored.append((face.score, True))
            elif face.box.h >= SMALLEST_FALSE_BOX * scales[path] and not any(
                face.box.iou(box) >= LEAST_IOU for box, wanted in truth[path] if not wanted
            ):
                scored.append((face.score, False))
    hits = np.array([hit for _, hit in sorted(scored, key=lambda each: -each[0])])
    precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    total = sum(wanted for faces in truth.values() for _, wanted in faces)
    return {
        "AP": float(precision[hits].sum() / total),
        "recall": hits.sum() / total,
        "false boxes": (~hits).sum(),
        "faces": total,
    }


def _webcam_pictures(trial: Trial) -> list[Array]:
    """One face each: heads turned up to 60 degrees, and drivers in all kinds of light."""
    poses = datasets.pointing(trial.part)
    paths = [
        path
        for path, pose in poses.items()
        if abs(int(pose["pan"])) <= 60 and -60 <= int(pose["tilt"]) <= 30
    ]
    return [
        datasets.read_rgb(path)
        for path in paths[::2] + datasets.pictures("yawdd", "dataset_noisy/*/*.jpg", trial.part)
    ]


def _galleries(trial: Trial) -> Iterator[tuple[Array, list[Box]]]:
    rng, people = np.random.default_rng(0), _webcam_pictures(trial)
    for (width, height), side, _ in product(((1280, 720), (1920, 1080)), range(1, 8), range(6)):
        frame, tiles = np.full((height, width, 3), 26, np.uint8), []
        w, h = width // side, height // side
        for row, column in np.ndindex(side, side):
            tile = frame[row * h : (row + 1) * h - 2, column * w : (column + 1) * w - 2]
            if side == 1 or rng.random() > 0.15:
                picture = people[rng.integers(len(people))] * rng.choice([1, 1, 1, 0.35])
                tile[:, w // 8 :][:, : h * 4 // 3] = cv2.resize(
                    picture, (h * 4 // 3, h - 2), interpolation=cv2.INTER_AREA
                )
                tiles.append(Box(column * w, row * h, w, h))
            else:
                cv2.circle(tile, (w // 2, h // 2), h // 4, rng.integers(60, 200, 3).tolist(), -1)
                cv2.putText(tile, "AB", (w // 2 - h // 7, h * 4 // 7), 0, h / 130, (255,) * 3, 2)
            cv2.putText(
                tile, f"Guest {row}{column}", (4, h - 8), 0, 0.45, (255,) * 3, 1, cv2.LINE_AA
            )
        yield frame, tiles
    for _ in range(16):
        slide = np.full((1080, 1920, 3), rng.choice([20, 245]), np.uint8)
        for line in range(8):
            cv2.putText(
                slide,
                f"- Result {rng.integers(10**6)} of 8o8",
                (100, 140 + line * 110),
                line % 4,
                2,
                (90, 110, 150),
                3,
            )
            cv2.circle(
                slide,
                rng.integers((1200, 100), (1800, 980)).tolist(),
                int(rng.integers(20, 150)),
                rng.integers(0, 256, 3).tolist(),
                -1,
            )
        yield slide, []


def galleries(trial: Trial) -> Figures:
    truth = {
        trial.saved(f"gallery{n}", frame, 50): tiles
        for n, (frame, tiles) in enumerate(_galleries(trial))
    }
    found = trial.faces(truth)
    filled = [
        sum(any(f.box.share_in(tile) > 0.5 for f in found[path]) for tile in tiles)
        for path, tiles in truth.items()
    ]
    return {
        "recall": sum(filled) / sum(map(len, truth.values())),
        "false faces in 20 frames": 20 * (sum(map(len, found.values())) - sum(filled)) / len(truth),
    }


def masks(trial: Trial) -> Figures:
    paths = [
        path
        for path in datasets.pictures("masks", "dataset/with_mask/*", trial.part)
        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
    ]
    faces = trial.main_faces(paths, "head_pose", "emotion", "landmarks", "yawn").values()
    return {
        "recall": share(faces),
        "given an emotion": share(face.emotion for face in faces if face),
        "called a yawn": share(face.yawning for face in faces if face),
    }


def groups(trial: Trial) -> Figures:
    """Detection and false yawns by UTKFace's age, gender and race."""
    named = {
        path: path.name.split("_")
        for path in datasets.pictures("utkface", "data/*_*_*_*.jpg", trial.part)
    }
    members = defaultdict(list)
    by_lips = Trial(trial.settings | {"measure": "none"}, trial.part, trial.scratch)
    for path, face in by_lips.main_faces(named, "landmarks", "yawn").items():
        age, gender, race = map(int, named[path][:3])
        for group in (
            next(name for limit, name in AGES.items() if age < limit),
            ("male", "female")[gender],
            RACES[race],
        ):
            members[group].append(face)
    return {
        f"{group} {figure}": value
        for group, faces in sorted(members.items())
        for figure, value in (
            ("found", share(faces)),
            ("false yawns", share(f.yawning for f in faces if f)),
        )
    }
