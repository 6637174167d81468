"""From frames to the faces that may be analysed: detection, tracking and the privacy gate."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from engage_fw.errors import MediaError
from engage_fw.media.prefetch import in_batches, read_ahead
from engage_fw.media.sources import FrameSource
from engage_fw.plugins.manager import Bus
from engage_fw.privacy.gate import Admission, Gate, Tracked
from engage_fw.records.events import Progress
from engage_fw.records.frames import Frame
from engage_fw.records.limits import MOST_FACES
from engage_fw.records.spans import clock


def _batches(source: FrameSource, times: Sequence[float], gate: Gate) -> Iterator[list[Frame]]:
    with closing(read_ahead(source.frames(times), depth=4)) as frames:
        yield from in_batches(map(gate.blank_regions, frames))


def _tracked(
    source: FrameSource, times: Sequence[float], bus: Bus, gate: Gate
) -> Iterator[list[tuple[Frame, Tracked]]]:
    unlinked = itertools.count(1)
    for frames in _batches(source, times, gate):
        at = frames[0].time_s
        if bus.serving("keep_frames"):
            frames = list(itertools.compress(frames, bus.analyze("keep_frames", at, frames=frames)))
        found = (
            bus.analyze("detect_faces", at, frames=frames)
            if bus.serving("detect_faces")
            else [[]] * len(frames)
        )
        batch: list[tuple[Frame, Tracked]] = []
        for frame, detections in zip(frames, found, strict=True):
            if detections is None:
                continue
            if len(detections) > MOST_FACES:
                raise MediaError(
                    f"the frame at {clock(frame.time_s)} has {len(detections)} faces, "
                    f"over the limit of {MOST_FACES}"
                )
            answers = bus.ask_all(
                "track_faces", frame.time_s, frame=frame, detections=tuple(detections)
            )
            tracks = answers[0] if answers else [next(unlinked) for _ in detections]
            batch.append((frame, dict(zip(tracks, detections, strict=True))))
        yield batch


def admitted(
    source: FrameSource, times: Sequence[float], bus: Bus, gate: Gate
) -> Generator[list[Admission], None, None]:
    """Batches of frames that have passed the gate.

    A verdict on a track also covers its earlier frames. So where people must be identified, the
    frames are decoded twice, which keeps memory flat however long the verdict takes.
    """
    if not gate.identifies:
        for batch in _tracked(source, times, bus, gate):
            yield [gate.admit(frame, tracked) for frame, tracked in batch]
        return
    seen: dict[float, Tracked] = {}
    for batch in _tracked(source, times, bus, gate):
        for frame, tracked in batch:
            seen[frame.time_s] = tracked
            gate.watch(frame, tracked)
            bus.emit(Progress("identifying", frame.time_s))
    gate.decide(source.continuous)
    for frames in _batches(source, list(seen), gate):
        yield [gate.admit(frame, seen[frame.time_s]) for frame in frames]
