"""People as coloured squares, and plugins that see them: the framework without the networks."""

from pathlib import Path

import cv2
import numpy as np

from engage_fw import SAMPLE_RATE, AudioEvent, Box, Detection, HeadPose, Plugin, hookimpl
from engage_fw.testing import write_recording

COLOURS = {
    "Ana": (230, 20, 20),
    "Ben": (20, 230, 20),
    "Cy": (20, 20, 230),
    "Di": (230, 230, 20),
    "Ed": (230, 20, 230),
    "Flo": (20, 230, 230),
}
EVERYONE = tuple(COLOURS)
SETTINGS = {
    "face": "squares",
    "head_pose": "marks",
    "audio": "loudness",
    "landmarks": "none",
    "emotion": "none",
    "tone": "none",
    "measure": "none",
}
SIDE, TOP, WIDTH, HEIGHT = 32, 40, 640, 120


def picture(people, time_s=0, away=(), still=(), step=100):
    """A row of squares, each with a dot that moves. A second dot means looking away."""
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for place, name in enumerate(people):
        if name:
            square = pixels[TOP : TOP + SIDE, 20 + place * step :][:, :SIDE]
            square[:] = COLOURS[name]
            square[4:12, 4 + (0 if name in still else int(time_s) % 3 * 8) :][:, :8] = 0
            if name in away:
                square[22:28, 13:19] = 0
    return pixels


def record(path, duration_s=20, people=("Ana", "Ben"), claps=(), sound=True, **looks):
    """`people` and `away` may be functions of the time."""

    def at(value, time_s):
        return value(time_s) if callable(value) else value

    samples = np.zeros(duration_s * SAMPLE_RATE, np.float32)
    for start, end in claps:
        samples[start * SAMPLE_RATE : end * SAMPLE_RATE] = 0.5 * np.sin(
            np.arange((end - start) * SAMPLE_RATE) * 0.2
        )
    pictures = (
        picture(at(people, t), t, **{key: at(value, t) for key, value in looks.items()})
        for t in range(duration_s)
    )
    return write_recording(path, pictures, 1, samples if sound else None)


def names_in(pixels):
    return {
        name
        for name, colour in COLOURS.items()
        if (np.abs(pixels.astype(int) - colour).max(2) < 50).sum() > 8
    }


class Squares(Plugin):
    """Finds bright squares."""

    infers = ()

    @hookimpl
    def detect_faces(self, frames):
        outlines = (
            cv2.findContours(
                (f.pixels.max(2) > 150).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
            )[0]
            for f in frames
        )
        return [
            [Detection(Box(*box), 1) for box in sorted(map(cv2.boundingRect, each)) if box[3] > 16]
            for each in outlines
        ]


class Marks(Plugin):
    infers = ()

    @hookimpl
    def estimate_head_pose(self, faces):
        return [
            HeadPose(60 * (f.frame.pixels[int(f.box.y) + 24, int(f.box.x) + 16].max() < 120), 0, 0)
            for f in faces
        ]


class Loudness(Plugin):
    """Every loud second is applause, and every other a pause."""

    infers = ()

    @hookimpl
    def detect_audio_events(self, clips):
        return [
            [
                AudioEvent(
                    t,
                    t + 1,
                    "applause" if np.abs(clip.part(t, t + 1).samples).sum() > 800 else "pause",
                )
                for t in range(int(clip.start_s), int(np.ceil(clip.end_s)))
            ]
            for clip in clips
        ]


class ColourMatcher(Plugin):
    """Knows people by their colour, but only while they face the screen."""

    matches = ("name",)

    def load(self):
        self.names = {}

    @hookimpl
    def watch_faces(self, faces):
        for face, pose in zip(faces, Marks().estimate_head_pose(faces), strict=True):
            if not pose.yaw:
                self.names[face.track] = names_in(face.frame.pixels[face.box.slices])

    @hookimpl
    def match_person(self, person):
        return {track: person.name in names for track, names in self.names.items()}


def consent(text, name="consent.toml"):
    Path(name).write_text(text)
    return name
