"""The event bus."""

import threading
import time

import pytest
import toy_world
from attrs import frozen

from engage_fw import (
    FrameAnalyzed,
    Plugin,
    RunFinished,
    RunStarted,
    analyze,
    hookimpl,
    open_recording,
)


def test_plugins_hear_each_others_events_before_their_own_next_hook(install, analyze_call):
    @frozen
    class Counted:
        faces: int

    class Speaker(Plugin):
        @hookimpl
        def analyze_frame(self, faces):
            self.publish(Counted(len(faces)))

    class Listener(Plugin):
        total = 0

        @hookimpl
        def on_event(self, event):
            time.sleep(0.005)
            self.total += event.faces if isinstance(event, Counted) else 0

        @hookimpl
        def summarize(self):
            return self.total

    install("extra", "speaker", Speaker)
    install("extra", "listener", Listener)
    heard = []
    report = analyze_call(plugin=["speaker", "listener"], observers=[heard.append])
    assert (report.extras["listener"], heard.count(Counted(2))) == (8, 4)


def test_the_run_finishes_while_an_observer_is_stuck_on_its_first_event(analyze_call):
    finished, heard = threading.Event(), []

    def stuck(event):
        assert finished.wait(60)
        heard.append(event)

    def quick(event):
        if isinstance(event, RunFinished):
            finished.set()

    report = analyze_call("out", observers=[stuck, quick])
    assert (type(heard[0]), heard[-1]) == (RunStarted, RunFinished(report))


def test_an_observers_error_reaches_the_caller(analyze_call):
    with pytest.raises(ZeroDivisionError):
        analyze_call(observers=[lambda event: 1 / 0])


def test_strict_gives_observers_and_programs_no_face(toys, tmp_path):
    video, heard = toy_world.record(tmp_path / "a.mp4", people=toy_world.EVERYONE), []
    settings = toys | {"privacy_profile": "strict"}
    assert analyze(video, **settings, observers=[heard.append]).participants == 6
    records = [event.frame for event in heard if isinstance(event, FrameAnalyzed)]
    records += [record for _, record in open_recording(video, **settings).frames([1])]
    assert [record.faces for record in records] == [()] * 5
