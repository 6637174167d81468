"""The picture branch after the gate: each face through the analyzers, then into a small record."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from attrs import evolve

from engage_fw.media.sources import FrameSource
from engage_fw.pipeline.detection import admitted
from engage_fw.plugins.manager import Bus
from engage_fw.privacy.gate import Admission, Gate
from engage_fw.records.events import FrameAnalyzed, Progress
from engage_fw.records.faces import Face, FaceRecord, FrameRecord
from engage_fw.records.frames import Frame

FACE_HOOKS = {
    "find_landmarks": "landmarks",
    "estimate_head_pose": "pose",
    "estimate_emotion": "expression",
}
YAWN_MOMENTS_S = (-0.75, 0.75, -1.5, 1.5)
CONFIRMING_MOMENTS = 2
SAME_FACE_IOU = 0.3


class Watcher:
    def __init__(self, source: FrameSource, bus: Bus, gate: Gate, keep_details: bool) -> None:
        self._source, self._bus, self._gate = source, bus, gate
        readers = (pick for pick in bus.picks if pick.stage in ("fusion", "extra", "report"))
        needed = {stage for pick in readers for stage in (*pick.kind.needs, *pick.kind.uses)}
        self._keeps_units = keep_details or "emotion" in needed
        self._keeps_landmarks = keep_details or "landmarks" in needed

    def stream(self, times: Sequence[float]) -> Generator[tuple[Frame, FrameRecord], None, None]:
        with closing(admitted(self._source, times, self._bus, self._gate)) as batches:
            for batch in batches:
                yield from zip(
                    (admission.frame for admission in batch), self._analyze(batch), strict=True
                )

    def watch(
        self, times: Sequence[float], each_frame: Callable[[Frame, FrameRecord], object]
    ) -> list[FrameRecord]:
        """`each_frame` sees every frame once it is analysed, and may raise to stop the work."""
        records = []
        with closing(self.stream(times)) as stream:
            for frame, record in stream:
                each_frame(frame, record)
                records.append(record)
        return self.settled(records)

    def _described(self, faces: list[Face]) -> tuple[list[Face], list[bool | None]]:
        at = faces[0].frame.time_s if faces else None
        for hook, attribute in FACE_HOOKS.items():
            results = self._bus.analyze(hook, at, faces=faces)
            faces = [
                evolve(face, **{attribute: result})
                for face, result in zip(faces, results, strict=True)
            ]
        return faces, self._bus.analyze("detect_yawns", at, faces=faces)

    def _analyze(self, batch: list[Admission]) -> list[FrameRecord]:
        found = [
            Face(a.frame, d.box, d.score, d.points, track)
            for a in batch
            for track, d in a.faces.items()
        ]
        described, yawns = self._described(found)
        yawning = dict(zip(described, yawns, strict=True))
        records = []
        for frame in (admission.frame for admission in batch):
            faces = tuple(face for face in described if face.frame is frame)
            yawning.update(
                dict.fromkeys(self._fleeting([face for face in faces if yawning[face]]), False)
            )
            self._bus.ask_all("analyze_frame", frame.time_s, frame=frame, faces=faces)
            records.append(
                FrameRecord(
                    frame.time_s, tuple(self._record(face, yawning[face]) for face in faces)
                )
            )
            self._bus.emit(FrameAnalyzed(records[-1]))
            self._bus.emit(Progress("watching", frame.time_s))
        return records

    def _fleeting(self, candidates: list[Face]) -> list[Face]:
        """Those whose mouth is seen to shut before it has been open for long: a word or a laugh."""
        confirmed: Counter[Face] = Counter()
        shut: set[tuple[Face, bool]] = set()
        for offset_s in YAWN_MOMENTS_S:
            is_later = offset_s > 0
            undecided = [
                face
                for face in candidates
                if confirmed[face] < CONFIRMING_MOMENTS and (face, is_later) not in shut
            ]
            for face, yawning in self._yawns_at(offset_s, undecided).items():
                if yawning:
                    confirmed[face] += 1
                elif yawning is not None:
                    shut.add((face, is_later))
        return [face for face, _ in shut if confirmed[face] < CONFIRMING_MOMENTS]

    def _yawns_at(self, offset_s: float, faces: list[Face]) -> dict[Face, bool | None]:
        """For those faces of one frame that can be seen again so much later."""
        moment = self._source.moment(faces[0].frame.time_s + offset_s) if faces else None
        if moment is None:
            return {}
        frame, allowed = self._gate.admit_between(moment, faces)
        detections = self._bus.analyze(
            "detect_faces", frame.time_s, frames=[frame] if allowed else []
        )
        again = {
            face: Face(frame, d.box, d.score, d.points, face.track)
            for face in allowed
            for d in detections[0] or ()
            if d.box.iou(face.box) > SAME_FACE_IOU
        }
        return dict(zip(again, self._described(list(again.values()))[1], strict=True))

    def _record(self, face: Face, yawning: bool | None) -> FaceRecord:
        expression = face.expression
        return FaceRecord(
            face.track,
            face.box,
            face.score,
            pose=face.pose,
            yawning=yawning,
            emotion=expression.emotion if expression else None,
            action_units=expression.action_units if expression and self._keeps_units else None,
            landmarks=face.landmarks if self._keeps_landmarks else None,
        )

    def settled(self, records: list[FrameRecord]) -> list[FrameRecord]:
        """Add what takes a whole track to tell: whether it is a picture, and its usual pose."""
        stills = {track for tracks in self._bus.ask_all("find_still_tracks") for track in tracks}
        first = ChainMap(*self._bus.ask_all("find_resumed_tracks"))
        poses = defaultdict(list)
        for face in (face for record in records for face in record.faces if face.pose):
            poses[first.get(face.track, face.track)].append(face.pose)
        verdicts = {
            track: iter(self._bus.analyze("judge_looking_away", poses=each))
            for track, each in poses.items()
        }

        def settled(face: FaceRecord) -> FaceRecord:
            looking_away = next(verdicts[first.get(face.track, face.track)]) if face.pose else None
            return evolve(face, counted=face.track not in stills, looking_away=looking_away)

        return [evolve(record, faces=tuple(map(settled, record.faces))) for record in records]
