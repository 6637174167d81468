"""The report, as a function of the observations so far."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from engage_fw.pipeline import warnings
from engage_fw.pipeline.context import RunContext
from engage_fw.pipeline.intervals import count_intervals, interval_spans
from engage_fw.pipeline.observations import Hearing, ObservationLog
from engage_fw.pipeline.settling import settled
from engage_fw.pipeline.slides import scored_slides
from engage_fw.plugins.manager import PluginManager
from engage_fw.plugins.stages import STAGES
from engage_fw.privacy.small_groups import without_small_groups
from engage_fw.records.faces import FrameRecord
from engage_fw.records.frames import Recording
from engage_fw.records.report import Report
from engage_fw.records.spans import Span
from engage_fw.records.timeline import Observations, Timeline


class Fused(NamedTuple):
    timeline: Timeline
    observations: Observations
    seen: Sequence[FrameRecord]  # settled, with the small groups still in


def fuse_log(run: RunContext, log: ObservationLog, spans: Sequence[Span] = ()) -> Fused:
    """The timeline of the whole log, or only of these adjoining `spans` as its intervals."""
    plugins, profile, hearing = run.plugins, run.gate.rules.profile, log.hearing()
    if spans:
        frames = log.frames.between(spans[0].start_s, spans[-1].end_s)
        recording = evolve(run.source.recording, duration_s=spans[-1].end_s)
        hearing = hearing.until(recording.duration_s)
    else:
        frames = log.frames.between(0, math.inf)
        recording = _with_length(run.source.recording, frames, hearing)
        spans = interval_spans(recording.duration_s, plugins.context.interval_s)
    unsettled = tuple(map(run.gate.reviewed, frames))
    measures = (*plugins.measures, *hearing.undeclared)
    observations = Observations(
        recording,
        unsettled,
        hearing.events,
        hearing.tones,
        (),
        measures,
        run.gate.rules.excludes_anyone,
    )
    seen = settled(plugins, observations, run.gate.named_presenter)
    observations = evolve(
        observations, frames=tuple(without_small_groups(seen, profile.fewest_people))
    )
    intervals = count_intervals(observations, spans, hearing.heard, plugins.context.stages)
    timeline = _fused(plugins, evolve(observations, intervals=intervals))
    return Fused(timeline, evolve(observations, intervals=timeline.intervals), seen)


def make_report(
    run: RunContext, log: ObservationLog, spans: Sequence[Span] = (), is_final: bool = False
) -> tuple[Report, Observations]:
    """The report, and the settled observations behind it. It changes neither `run` nor `log`."""
    plugins, profile, stages = run.plugins, run.gate.rules.profile, run.plugins.context.stages
    timeline, observations, seen = fuse_log(run, log, spans)
    recording, withdrawn = observations.recording, run.gate.faces_withdrawn
    gaps = [gap for gap in run.source.gaps if not spans or gap.start_s < recording.duration_s]
    # What a plugin has learnt from a face cannot be taken back.
    tainted = plugins.serving("analyze_frame") if withdrawn else []
    # Under API 1 a plugin is asked only once, so it may use up what it has gathered.
    asked = [p for p in plugins.picks if p not in tainted and (is_final or p.kind.api > 1)]
    report = Report(
        recording=recording.name,
        duration_s=recording.duration_s,
        fingerprint=run.source.fingerprint,
        warnings=(
            *warnings.about_the_file(recording, gaps, stages, run.source.is_live),
            *run.source.warnings,
            *warnings.about_the_faces(
                seen if "face" in stages else (), observations.frames, profile
            ),
            *warnings.about_the_presenter(run.gate.rules, run.gate.named_presenter),
            *warnings.about_privacy(run.gate.summary, run.gate.doubts.copy()),
            *warnings.about_withdrawals(withdrawn, [p.name for p in tainted if p.stage == "extra"]),
        ),
        privacy=run.gate.summary,
        plugins={
            f"{pick.stage}.{pick.name}" if STAGES[pick.stage].many else pick.stage: pick.info
            for pick in plugins.picks
        },
        measures=observations.measures,
        intervals=timeline.intervals,
        audio_events=observations.audio_events,
        highlights=timeline.highlights,
        lowlights=timeline.lowlights,
        slides=scored_slides(plugins, observations),
        unreadable=tuple(gaps),
        extras={
            pick.name: plugins.call(pick, "summarize", observations=observations)
            for pick in plugins.serving("summarize")
            if pick in asked
        },
        bands=tuple(
            band
            for pick in plugins.serving("draw_bands")
            if pick in asked
            for band in plugins.call(pick, "draw_bands")
        ),
        timings=dict(plugins.timings),
    )
    return report, observations


def _with_length(
    recording: Recording, frames: Sequence[FrameRecord], hearing: Hearing
) -> Recording:
    """A recording of unknown length is as long as what has been observed of it."""
    if math.isfinite(recording.duration_s):
        return recording
    ends = [0.0, *(f.time_s + 1 for f in frames[-1:]), *(span.end_s for span in hearing.heard)]
    return evolve(recording, duration_s=math.floor(max(ends)))


def _fused(plugins: PluginManager, observations: Observations) -> Timeline:
    """The measures and cameras are the core's, so they stay if the plugin made new intervals."""
    for timeline in plugins.ask_all("fuse", observations=observations):
        pairs = zip(timeline.intervals, observations.intervals, strict=True)
        intervals = [
            evolve(new, measures=old.measures, cameras_off=old.cameras_off) for new, old in pairs
        ]
        return Timeline(intervals, timeline.highlights, timeline.lowlights)
    return Timeline(observations.intervals)
