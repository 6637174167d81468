"""What observers hear of a run."""

from collections.abc import Callable

from attrs import frozen

from engage_fw.records.faces import FrameRecord
from engage_fw.records.frames import Recording
from engage_fw.records.report import Report
from engage_fw.records.sound import AudioEvent


@frozen
class RunStarted:
    recording: Recording


@frozen
class Progress:
    """A pass over the recording (`identifying`, `watching` or `listening`) reached `time_s`."""

    task: str
    time_s: float


@frozen
class FrameAnalyzed:
    """`counted` and `looking_away` are not settled yet: both depend on the whole track."""

    frame: FrameRecord


@frozen
class AudioEventFound:
    event: AudioEvent


@frozen
class RunFinished:
    report: Report


Event = RunStarted | Progress | FrameAnalyzed | AudioEventFound | RunFinished
Observer = Callable[[Event], object]
