"""From frames to the faces that may be analysed: detection, layout, tracking and the gate."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from attrs import evolve

from engage_fw.errors import MediaError, PrivacyError
from engage_fw.media.prefetch import in_batches, read_ahead
from engage_fw.pipeline.context import RunContext
from engage_fw.plugins.manager import PluginManager
from engage_fw.plugins.stages import SCREENING_STAGES
from engage_fw.privacy.gate import Admission, LastSeen, Tracked
from engage_fw.privacy.live_gate import LiveGate
from engage_fw.records.events import FacesWithdrawn
from engage_fw.records.faces import Detection
from engage_fw.records.frames import Frame, Layout
from engage_fw.records.limits import MOST_FACES
from engage_fw.records.spans import clock


def _batches(run: RunContext, times: Iterable[float]) -> Generator[list[Frame], None, None]:
    if run.source.is_live:
        with closing(run.source.frames(times)) as frames:
            yield from ([run.gate.blank_regions(frame)] for frame in frames)
        return
    with closing(read_ahead(run.source.frames(times), depth=4)) as frames:
        yield from in_batches(map(run.gate.blank_regions, frames))


def _kept(plugins: PluginManager, frames: list[Frame]) -> list[Frame]:
    if not plugins.serving("keep_frames"):
        return frames
    keeps = plugins.analyze("keep_frames", frames[0].time_s, frames=frames)
    return list(itertools.compress(frames, keeps))


def _track(
    run: RunContext, frame: Frame, detections: Sequence[Detection], unlinked: Iterator[int]
) -> tuple[Frame, Tracked]:
    """The frame with its layout, and its faces by track."""
    plugins, at, detections = run.plugins, frame.time_s, tuple(detections)
    if len(detections) > MOST_FACES:
        raise MediaError(
            f"the frame at {clock(at)} has {len(detections)} faces, over the limit of {MOST_FACES}"
        )
    for layout in plugins.ask_all("find_layout", at, frame=frame, detections=detections):
        frame = evolve(frame, layout=layout)
    answers = plugins.ask_all("track_faces", at, frame=frame, detections=detections)
    tracks = answers[0] if answers else [next(unlinked) for _ in detections]
    tracked = dict(zip(tracks, detections, strict=True))
    for hidden in plugins.ask_all("find_hidden_faces", at) if run.source.continuous else ():
        tracked |= {n: LastSeen(box, score=0) for n, box in hidden.items() if n not in tracked}
    return frame, tracked


def _tracked(
    run: RunContext, times: Iterable[float]
) -> Generator[list[tuple[Frame, Tracked]], None, None]:
    plugins, unlinked = run.plugins, itertools.count(1)
    with closing(_batches(run, times)) as batches:
        for batch in batches:
            frames = _kept(plugins, batch)
            found = (
                plugins.analyze("detect_faces", batch[0].time_s, frames=frames)
                if plugins.serving("detect_faces")
                else [[]] * len(frames)
            )
            yield [
                _track(run, frame, detections, unlinked)
                for frame, detections in zip(frames, found, strict=True)
                if detections is not None
            ]


def _cleared_as_they_come(
    run: RunContext, gate: LiveGate, times: Iterable[float]
) -> Iterator[list[Admission]]:
    """Each frame waits for the next, since a burst takes a cleared face on both of its sides."""
    held: list[tuple[Frame, Tracked]] = []
    for frame, tracked in itertools.chain.from_iterable(_tracked(run, times)):
        gate.watch(frame, tracked)
        if withdrawn := gate.reconsider():
            run.events.publish(FacesWithdrawn(withdrawn))
        yield [gate.admit(*each) for each in held]
        held, gate.held_s = [(frame, tracked)], frame.time_s
    gate.decide(continuous=True)
    yield [gate.admit(*each) for each in held]


def _may_run_ahead(run: RunContext) -> bool:
    """Whether faces can be found in one thread while earlier ones are analysed in another.

    A live source keeps only its latest frames. A plugin that serves stages on both sides of the
    gate, or listens to events, may count on seeing one batch through before the next.
    """
    picks = run.plugins.picks
    before = {pick.kind for pick in picks if pick.stage in SCREENING_STAGES}
    after = {pick.kind for pick in picks if pick.stage not in SCREENING_STAGES}
    after |= {pick.kind for pick in run.plugins.serving("on_event")}
    return run.source.rereadable and not before & after


def admitted(run: RunContext, times: Iterable[float]) -> Generator[list[Admission], None, None]:
    """Batches of frames that have passed the gate.

    A verdict on a track also covers its earlier frames. So where people must be identified, the
    frames are decoded twice, which keeps memory flat however long the verdict takes.
    """
    gate = run.gate
    if not gate.identifies:
        found = _tracked(run, times)
        with closing(read_ahead(found, depth=3) if _may_run_ahead(run) else found) as batches:
            for batch in batches:
                yield [gate.admit(frame, tracked) for frame, tracked in batch]
        return
    if isinstance(gate, LiveGate):
        yield from _cleared_as_they_come(run, gate, times)
        return
    if not run.source.rereadable:
        raise PrivacyError("finding the listed people takes a recording that can be read twice")
    seen: dict[float, Tracked] = {}
    layouts: dict[float, Layout | None] = {}
    for batch in _tracked(run, times):
        for frame, tracked in batch:
            seen[frame.time_s], layouts[frame.time_s] = tracked, frame.layout
            gate.watch(frame, tracked)
            run.report_progress("identifying", frame.time_s)
    gate.decide(run.source.continuous)
    for frames in _batches(run, list(seen)):
        yield [gate.admit(evolve(f, layout=layouts[f.time_s]), seen[f.time_s]) for f in frames]
