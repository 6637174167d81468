"""From frames to the faces that may be analysed: layout, detection, tracking and the gate."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from attrs import evolve

from engage_fw.errors import MediaError, PrivacyError
from engage_fw.media.prefetch import in_batches, read_ahead
from engage_fw.pipeline.context import RunContext
from engage_fw.plugins.manager import PluginManager
from engage_fw.privacy.gate import Admission, LastSeen, Tracked
from engage_fw.records.faces import Detection
from engage_fw.records.frames import Frame, Layout
from engage_fw.records.limits import MOST_FACES
from engage_fw.records.spans import clock


def _batches(run: RunContext, times: Iterable[float]) -> Generator[list[Frame], None, None]:
    with closing(read_ahead(run.source.frames(times), depth=4)) as frames:
        yield from in_batches(map(run.gate.blank_regions, frames))


def _kept_with_layout(plugins: PluginManager, frames: list[Frame]) -> list[Frame]:
    at = frames[0].time_s
    if plugins.serving("keep_frames"):
        frames = list(itertools.compress(frames, plugins.analyze("keep_frames", at, frames=frames)))
    layouts = plugins.analyze("find_layout", at, frames=frames)
    return [evolve(frame, layout=layout) for frame, layout in zip(frames, layouts, strict=True)]


def _track(
    plugins: PluginManager, frame: Frame, detections: Sequence[Detection], unlinked: Iterator[int]
) -> Tracked:
    at = frame.time_s
    if len(detections) > MOST_FACES:
        raise MediaError(
            f"the frame at {clock(at)} has {len(detections)} faces, over the limit of {MOST_FACES}"
        )
    answers = plugins.ask_all("track_faces", at, frame=frame, detections=tuple(detections))
    tracks = answers[0] if answers else [next(unlinked) for _ in detections]
    tracked = dict(zip(tracks, detections, strict=True))
    for hidden in plugins.ask_all("find_hidden_faces", at):
        tracked |= {n: LastSeen(box, score=0) for n, box in hidden.items() if n not in tracked}
    return tracked


def _tracked(run: RunContext, times: Iterable[float]) -> Iterator[list[tuple[Frame, Tracked]]]:
    plugins, unlinked = run.plugins, itertools.count(1)
    with closing(_batches(run, times)) as batches:
        for batch in batches:
            frames = _kept_with_layout(plugins, batch)
            found = (
                plugins.analyze("detect_faces", batch[0].time_s, frames=frames)
                if plugins.serving("detect_faces")
                else [[]] * len(frames)
            )
            yield [
                (frame, _track(plugins, frame, detections, unlinked))
                for frame, detections in zip(frames, found, strict=True)
                if detections is not None
            ]


def admitted(run: RunContext, times: Iterable[float]) -> Generator[list[Admission], None, None]:
    """Batches of frames that have passed the gate.

    A verdict on a track also covers its earlier frames. So where people must be identified, the
    frames are decoded twice, which keeps memory flat however long the verdict takes.
    """
    gate = run.gate
    if not gate.identifies:
        for batch in _tracked(run, times):
            yield [gate.admit(frame, tracked) for frame, tracked in batch]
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
