"""A call in the toy world, and what each plugin gets to see of it."""

import numpy as np
import pytest
import toy_world
from toy_world import names_in

from engage_fw import (
    analyze,
    hookimpl,
)


@pytest.fixture
def handed(install):
    """What analyzers after the gate were given, and what a detector before it saw."""
    seen = {"faces": [], "pixels": set(), "detector": set()}

    class Spy(toy_world.Squares):
        @hookimpl
        def detect_faces(self, frames):
            seen["detector"].update(*(names_in(frame.pixels) for frame in frames))
            return super().detect_faces(frames)

        @hookimpl
        def detect_yawns(self, faces):
            nearby = (moment for face in faces for moment in face.burst([-1.5, 1.5]) if moment)
            for face in (*faces, *nearby):
                pixels = face.frame.pixels
                assert not pixels.flags.writeable
                seen["pixels"] |= names_in(pixels) | names_in(
                    pixels if pixels.base is None else np.asarray(pixels.base).reshape(pixels.shape)
                )
            return [True] * len(faces)

        @hookimpl
        def analyze_frame(self, frame, faces):
            seen["pixels"] |= names_in(frame.pixels)
            seen["faces"] += [
                (int(frame.time_s), *names_in(frame.pixels[face.box.grown(-0.2, 0, 0).slices]))
                for face in faces
            ]

    install("face yawn extra", "spy", Spy)
    return seen


@pytest.fixture
def run(toys, handed, tmp_path):
    def run(people=("Ana", "Ben", "Cy"), looks=None, **settings):
        video = toy_world.record(tmp_path / "call.mp4", 30, people, [(5, 9)], **(looks or {}))
        spying = {"face": "spy", "yawn": "spy", "plugin": "spy", "privacy": "colour"}
        return analyze(video, "out", **(toys | spying | settings))

    return run
