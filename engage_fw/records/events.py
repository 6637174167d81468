"""What observers hear of a run."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from engage_fw.records.faces import FrameRecord
from engage_fw.records.frames import Recording
from engage_fw.records.report import Report
from engage_fw.records.sound import AudioEvent


@frozen
class RunStarted:
    """The first event of a run."""

    recording: Recording


@frozen
class Progress:
    """A pass over the recording has reached `time_s`.

    `task` is `identifying`, `watching`, `listening` or `transcribing`.
    """

    task: str
    time_s: float


@frozen
class FrameAnalyzed:
    """A sampled frame is done. Under the `strict` profile its record has no faces or measures.

    `counted`, `role` and `looking_away` are not settled yet, since they depend on the whole track.
    """

    frame: FrameRecord


@frozen
class AudioEventFound:
    """A sound event has ended."""

    event: AudioEvent


@frozen
class RunFinished:
    """The last event of a run. The report's files are written by then."""

    report: Report


Event = RunStarted | Progress | FrameAnalyzed | AudioEventFound | RunFinished
"""The events of the core. Plugins may publish objects of any other class too."""

Observer = Callable[[Any], object]
