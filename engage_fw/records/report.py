"""The report, and what it is fused from. None always means "not observed"."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import field, frozen, validators

from engage_fw.records.faces import FrameRecord
from engage_fw.records.fields import number
from engage_fw.records.frames import Recording
from engage_fw.records.sound import AudioEvent, Tone
from engage_fw.records.spans import Span

SCHEMA_VERSION = 1


@frozen
class Interval(Span):
    """One step of the timeline. Counts of faces are means per sampled frame."""

    frames: int = 0
    participants: float | None = number(0, default=None)
    engagement: float | None = number(0, 1, default=None)
    engagement_low: float | None = number(0, 1, default=None)
    engagement_high: float | None = number(0, 1, default=None)
    looking_away: float | None = number(0, default=None)
    yawning: float | None = number(0, default=None)
    emotions: Mapping[str, float] | None = None
    applause_count: int | None = None
    speech_s: float | None = number(0, default=None)
    pause_s: float | None = number(0, default=None)
    calm_share: float | None = number(0, 1, default=None)
    chat_messages: int | None = None


@frozen
class Moment(Span):
    """A highlight or a low, with its reason in figures. The core adds `quote` from a transcript."""

    reason: str = field(validator=validators.instance_of(str))
    quote: str | None = None


def _all(kind: type) -> Any:
    return validators.deep_iterable(validators.instance_of(kind))


def _as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


@frozen
class Labelled(Span):
    label: str = field(validator=validators.instance_of(str))


@frozen
class Band:
    """A plugin's own row on the page's timeline: stretches, coloured by their labels."""

    title: str = field(validator=validators.instance_of(str))
    spans: tuple[Labelled, ...] = field(converter=_as_tuple, validator=_all(Labelled))


@frozen
class Timeline:
    """What fusion returns: the intervals it was given, completed, and the moments best first."""

    intervals: tuple[Interval, ...] = field(converter=_as_tuple, validator=_all(Interval))
    highlights: tuple[Moment, ...] = field(converter=_as_tuple, validator=_all(Moment), default=())
    lowlights: tuple[Moment, ...] = field(converter=_as_tuple, validator=_all(Moment), default=())


@frozen
class Observations:
    """All that was seen and heard of the people who may be analysed, in order of time.

    `intervals` already hold the plain counts: everything but engagement.
    """

    recording: Recording
    frames: tuple[FrameRecord, ...] = ()
    audio_events: tuple[AudioEvent, ...] = ()
    tones: tuple[Tone, ...] = ()
    intervals: tuple[Interval, ...] = ()


@frozen
class PluginInfo:
    name: str
    version: str
    options: Mapping[str, Any]


@frozen
class PrivacySummary:
    profile: str = "standard"
    opt_in: bool = False
    people_listed: int = 0
    people_unmatched: int = 0
    faces_uncleared: int = 0


@frozen
class Gap(Span):
    """A stretch in which the file's `video` or `audio` could not be read."""

    stream: str


@frozen(kw_only=True)
class Report:
    """The content of `report.json`; docs/report.md describes each field."""

    schema_version: int = SCHEMA_VERSION
    recording: str
    duration_s: float
    warnings: tuple[str, ...] = ()
    privacy: PrivacySummary = PrivacySummary()
    plugins: Mapping[str, PluginInfo] = field(factory=dict)
    intervals: tuple[Interval, ...] = ()
    audio_events: tuple[AudioEvent, ...] = ()
    highlights: tuple[Moment, ...] = ()
    lowlights: tuple[Moment, ...] = ()
    unreadable: tuple[Gap, ...] = ()
    extras: Mapping[str, Any] = field(factory=dict)
    bands: tuple[Band, ...] = ()
    timings: Mapping[str, float] = field(factory=dict, eq=False)
    files: tuple[str, ...] = field(default=(), eq=False)

    @property
    def engagement(self) -> float | None:
        """The whole recording's engagement, with every face in every frame weighing the same."""
        weighed = [
            (interval.engagement, interval.frames * (interval.participants or 0))
            for interval in self.intervals
            if interval.engagement is not None
        ]
        total = sum(weight for _, weight in weighed)
        return sum(value * weight for value, weight in weighed) / total if total else None

    @property
    def participants(self) -> float | None:
        """The mean head count of the intervals in which anyone was seen."""
        seen = [(i.participants, i.frames) for i in self.intervals if i.participants]
        return (
            sum(people * frames for people, frames in seen) / sum(f for _, f in seen)
            if seen
            else None
        )

    @property
    def applause_count(self) -> int | None:
        counts = [i.applause_count for i in self.intervals if i.applause_count is not None]
        return sum(counts) if counts else None

    def to_dict(self) -> dict[str, Any]:
        """As in `report.json`."""
        from engage_fw.records.report_file import to_json

        return dict(json.loads(to_json(self)))
