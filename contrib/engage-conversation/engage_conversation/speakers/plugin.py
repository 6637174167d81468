from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath
from typing import Any

from attrs import frozen

from engage_fw import (
    AudioEvent,
    Band,
    Clip,
    Labelled,
    Observations,
    Plugin,
    Report,
    Span,
    hookimpl,
    joined,
    option,
)

SAME_TURN_S = 2.0  # a longer silence ends a speaker's turn


def whole_turns(segments: Sequence[Labelled]) -> list[Labelled]:
    return [
        Labelled(span.start_s, span.end_s, speaker)
        for speaker, run in groupby(segments, lambda segment: segment.label)
        for span in joined(run, SAME_TURN_S)
    ]


def _talk(interval: Span, turns: Sequence[Labelled]) -> dict[str, Any]:
    seconds: dict[str, float] = {}
    for turn in filter(interval.overlap_s, turns):
        seconds[turn.label] = seconds.get(turn.label, 0) + interval.overlap_s(turn)
    return {
        "start_s": interval.start_s,
        "end_s": interval.end_s,
        "talk_share": {
            speaker: round(each / sum(seconds.values()), 3)
            for speaker, each in sorted(seconds.items())
        },
        "turns": sum(interval.holds(turn.start_s) for turn in turns),
    }


class Speakers(Plugin):
    """Who spoke when, under anonymous labels. Voice models stay in memory."""

    needs = ("audio",)
    infers = ("identity",)

    @frozen
    class Options:
        speakers: int | None = option(None, "How many people speak, if you know.", 1, 50)

    def load(self) -> None:
        self.cepstra: dict[float, Any] = {}
        self.segments: list[Labelled] = []

    @hookimpl
    def analyze_clip(self, clip: Clip) -> None:
        from engage_conversation.features import mfcc

        self.cepstra[clip.start_s] = mfcc(clip)

    def diarize(self, events: Sequence[AudioEvent]) -> list[Labelled]:
        from engage_conversation.features import CEPSTRA, in_order
        from engage_conversation.speakers.turns import segments

        cepstra, self.cepstra = in_order(self.cepstra, CEPSTRA), {}
        return segments(
            cepstra, (event for event in events if event.label == "speech"), self.options.speakers
        )

    @hookimpl
    def summarize(self, observations: Observations) -> dict[str, Any] | None:
        from engage_conversation.speakers.turns import gaps

        if not self.cepstra:
            return None
        self.segments = self.diarize(observations.audio_events)
        turns = whole_turns(self.segments)
        return {
            "turns": [
                {"start_s": s.start_s, "end_s": s.end_s, "speaker": s.label} for s in self.segments
            ],
            "gaps": [
                {"start_s": s.start_s, "end_s": s.end_s}
                for s in gaps(self.segments, observations.recording.duration_s)
            ],
            "intervals": [_talk(interval, turns) for interval in observations.intervals],
        }

    @hookimpl
    def draw_bands(self) -> list[Band]:
        return (
            [Band("Who spoke (share, turns)", whole_turns(self.segments))] if self.segments else []
        )

    @hookimpl
    def render_report(self, report: Report) -> dict[str, str]:
        name = (
            "_".join(PurePath(report.recording).stem.split()) or "recording"
        )  # RTTM's fields are split at spaces
        lines = (
            f"SPEAKER {name} 1 {s.start_s:.3f} {s.duration_s:.3f} <NA> <NA> "
            f"{s.label.replace(' ', '_')} <NA> <NA>\n"
            for s in self.segments
        )
        return {"speakers.rttm": "".join(lines)}
