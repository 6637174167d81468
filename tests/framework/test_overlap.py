"""What plugins can count on while the stages of a run work side by side."""

import threading
import time

import pytest
import toy_world

from engage_fw import Box, Layout, Plugin, analyze, hookimpl


def test_a_plugin_that_sees_and_hears_has_heard_each_frames_sound(toys, install):
    leads_s = []

    class Both(Plugin):
        heard_s = 0

        @hookimpl
        def analyze_clip(self, clip):
            self.heard_s = clip.end_s

        @hookimpl
        def analyze_frame(self, frame):
            leads_s.append(self.heard_s - frame.time_s)

    class Slow(toy_world.Loudness):
        @hookimpl
        def detect_audio_events(self, clips):
            time.sleep(0.3)
            return super().detect_audio_events(clips)

    install("extra", "both", Both)
    install("audio", "slow", Slow)
    analyze(toy_world.record("a.mp4", 200), **toys | {"audio": "slow"}, plugin="both")
    assert len(leads_s) == 40
    assert min(leads_s) >= 3


@pytest.mark.parametrize("stages", ["head_pose", "head_pose extra"])
def test_a_plugin_of_two_stages_sees_one_batch_through_before_the_next(toys, install, stages):
    threads = set()

    class Pose(toy_world.Marks):
        @hookimpl
        def estimate_head_pose(self, faces):
            threads.add(threading.current_thread())
            return super().estimate_head_pose(faces)

        @hookimpl
        def analyze_frame(self, frame):
            threads.add(threading.current_thread())

    install(stages, "pose", Pose)
    extra = {"plugin": "pose"} if "extra" in stages else {}
    analyze(toy_world.record("a.mp4"), **toys | {"head_pose": "pose"}, **extra)
    assert (threads == {threading.current_thread()}) == bool(extra)


@pytest.mark.parametrize("per_face", [False, True])
def test_a_face_on_the_shared_screen_is_analysed_only_for_the_details(toys, install, per_face):
    posed = set()

    class Screen(Plugin):
        api = 2

        @hookimpl
        def find_layout(self, frame):
            return Layout(screen=Box(100, 0, 500, 120))

    class Pose(toy_world.Marks):
        @hookimpl
        def estimate_head_pose(self, faces):
            posed.update(face.box.x > 100 for face in faces)
            return super().estimate_head_pose(faces)

    install("layout", "screen", Screen)
    install("head_pose", "pose", Pose)
    settings = toys | {"head_pose": "pose", "layout": "screen", "per_face": per_face}
    assert analyze(toy_world.record("a.mp4"), **settings).participants == 1
    assert posed == {False, per_face}
