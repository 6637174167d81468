"""From frames to the faces that may be analysed: detection, layout, tracking and the gate."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing

from attrs import evolve

from engage_fw.errors import MediaError, PrivacyError
from engage_fw.media.prefetch import Batches, in_batches
from engage_fw.pipeline.context import RunContext
from engage_fw.pipeline.sampling import Frames
from engage_fw.plugins.manager import PluginManager
from engage_fw.plugins.stages import SCREENING_STAGES, TRACKING_STAGES
from engage_fw.privacy.gate import Admission, Gate, LastSeen, Tracked
from engage_fw.privacy.live_gate import LiveGate
from engage_fw.records.events import FacesWithdrawn
from engage_fw.records.faces import Detection
from engage_fw.records.frames import Frame, Layout
from engage_fw.records.limits import MOST_FACES
from engage_fw.records.spans import clock


def _batches(run: RunContext, frames: Frames) -> Batches[Frame]:
    with closing(frames):
        blanked = map(run.gate.blank_regions, frames)
        yield from ([frame] for frame in blanked) if run.source.is_live else in_batches(blanked)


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


def _tracked(run: RunContext, frames: Frames) -> Batches[tuple[Frame, Tracked]]:
    plugins, unlinked = run.plugins, itertools.count(1)
    with closing(_batches(run, frames)) as batches:
        for batch in batches:
            kept = _kept(plugins, batch)
            found = (
                plugins.analyze("detect_faces", batch[0].time_s, frames=kept)
                if plugins.serving("detect_faces")
                else [[]] * len(kept)
            )
            yield [
                _track(run, frame, detections, unlinked)
                for frame, detections in zip(kept, found, strict=True)
                if detections is not None
            ]


def _cleared_as_they_come(run: RunContext, gate: LiveGate, frames: Frames) -> Batches[Admission]:
    """Each frame waits for the next, since a burst takes a cleared face on both of its sides."""
    held: list[tuple[Frame, Tracked]] = []
    for frame, tracked in itertools.chain.from_iterable(_tracked(run, frames)):
        gate.watch(frame, tracked)
        if withdrawn := gate.reconsider():
            run.events.publish(FacesWithdrawn(withdrawn))
        yield [gate.admit(*each) for each in held]
        held, gate.held_s = [(frame, tracked)], frame.time_s
    gate.decide(continuous=True)
    yield [gate.admit(*each) for each in held]


def _admitting(gate: Gate, found: Batches[tuple[Frame, Tracked]]) -> Batches[Admission]:
    with closing(found):
        for batch in found:
            yield [gate.admit(frame, tracked) for frame, tracked in batch]


def _first_pass(run: RunContext, frames: Frames) -> Batches[tuple[Frame, Tracked]]:
    """Show every track to the gate. The result is the second pass, which has not begun."""
    seen: dict[float, tuple[Layout | None, Tracked]] = {}
    with closing(run.ahead(_tracked(run, frames), TRACKING_STAGES)) as batches:
        for frame, tracked in itertools.chain.from_iterable(batches):
            seen[frame.time_s] = frame.layout, tracked
            run.gate.watch(frame, tracked)
            run.report_progress("identifying", frame.time_s)
    run.gate.decide(run.source.continuous)
    return (
        [(evolve(f, layout=seen[f.time_s][0]), seen[f.time_s][1]) for f in batch]
        for batch in _batches(run, run.source.frames(list(seen)))
    )


def admitted(run: RunContext, frames: Frames) -> Batches[Admission]:
    """Batches of frames that have passed the gate.

    A verdict on a track also covers its earlier frames. So where people must be identified, the
    frames are decoded twice, which keeps memory flat however long the verdict takes.
    """
    gate = run.gate
    if not gate.identifies:
        return _admitting(gate, run.ahead(_tracked(run, frames), SCREENING_STAGES))
    if isinstance(gate, LiveGate):
        return _cleared_as_they_come(run, gate, frames)
    if not run.source.rereadable:
        raise PrivacyError("finding the listed people takes a recording that can be read twice")
    return _admitting(gate, _first_pass(run, frames))
