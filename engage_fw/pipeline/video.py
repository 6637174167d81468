"""The picture branch after the gate: each face through the plugins, and then into a record."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from types import MappingProxyType

from attrs import evolve

from engage_fw.pipeline.bursts import Bursts
from engage_fw.pipeline.context import RunContext
from engage_fw.pipeline.detection import admitted
from engage_fw.plugins.manager import PluginManager
from engage_fw.plugins.measures import values_of
from engage_fw.plugins.picks import Pick
from engage_fw.privacy.gate import Admission, LastSeen, visible_faces
from engage_fw.privacy.small_groups import shareable
from engage_fw.records.events import FrameAnalyzed
from engage_fw.records.faces import Face, FaceRecord, FrameRecord
from engage_fw.records.frames import Frame
from engage_fw.records.measures import Values

# The hooks of the face stages, and the attribute of `Face` that takes each one's result.
FACE_HOOKS = {
    "find_landmarks": "landmarks",
    "estimate_head_pose": "pose",
    "estimate_emotion": "expression",
    "detect_yawns": "yawning",
}
RECORD_READERS = ("roles", "attention", "fusion", "extra", "report")


def describe(
    plugins: PluginManager, picks: Sequence[Pick], frames: Sequence[Frame], faces: Sequence[Face]
) -> tuple[dict[Frame, Values], list[Face]]:
    """The frames' measures, and the faces with all that these plugins find in them."""
    at = frames[0].time_s if frames else None
    of_frames: dict[Frame, Values] = {frame: {} for frame in frames}
    described = list(faces)
    for pick in picks:
        if frames and plugins.serves(pick, "measure_frames"):
            results = plugins.call(pick, "measure_frames", at, frames=tuple(frames))
            found = dict(zip(frames, values_of(pick, "frame", results), strict=True))
            of_frames = {frame: {**of_frames[frame], **found[frame]} for frame in frames}
            described = [_with_measures(face, found[face.frame]) for face in described]
        if described and plugins.serves(pick, "measure_faces"):
            results = plugins.call(pick, "measure_faces", at, faces=tuple(described))
            described = list(map(_with_measures, described, values_of(pick, "face", results)))
        for hook, attribute in FACE_HOOKS.items():
            if described and plugins.serves(pick, hook):
                results = plugins.call(pick, hook, at, faces=tuple(described))
                described = [
                    evolve(face, **{attribute: result})
                    for face, result in zip(described, results, strict=True)
                ]
    return of_frames, described


def _with_measures(face: Face, values: Values) -> Face:
    return evolve(face, measures=MappingProxyType({**face.measures, **values}))


class VideoBranch:
    def __init__(self, run: RunContext, keep_details: bool) -> None:
        self._run = run
        readers = (pick for pick in run.plugins.picks if pick.stage in RECORD_READERS)
        read = {name for pick in readers for name in pick.inputs}
        self._keeps_units = keep_details or "emotion" in read
        self._keeps_landmarks = keep_details or "landmarks" in read

    def analyzed(self, times: Iterable[float]) -> Generator[tuple[Frame, FrameRecord], None, None]:
        """Each frame with excluded people blanked, and its record, which is not yet settled."""
        with closing(admitted(self._run, times)) as batches:
            for batch in batches:
                for frame, record in self._analyze(batch):
                    self._run.events.publish(FrameAnalyzed(shareable(record, self._run.gate.rules)))
                    self._run.report_progress("watching", frame.time_s)
                    yield frame, record

    def _analyze(self, batch: list[Admission]) -> list[tuple[Frame, FrameRecord]]:
        plugins, analyzed = self._run.plugins, []
        found = [face for each in batch for face in visible_faces(each.frame, each.faces)]
        with closing(Bursts(self._run, found)) as bursts:
            found = [evolve(face, nearby=bursts.nearby) for face in found]
            frames = [admission.frame for admission in batch]
            of_frames, described = describe(plugins, plugins.picks, frames, found)
            for admission in batch:
                frame = admission.frame
                faces = tuple(face for face in described if face.frame is frame)
                plugins.ask_all("analyze_frame", frame.time_s, frame=frame, faces=faces)
                records = [self._record(face, of_frames[frame]) for face in faces] + [
                    FaceRecord(
                        track, each.box, each.score, frame.may_be_live(each.box), hidden=True
                    )
                    for track, each in admission.faces.items()
                    if isinstance(each, LastSeen)
                ]
                record = FrameRecord(
                    frame.time_s,
                    tuple(records),
                    of_frames[frame],
                    frame.layout,
                    admission.cameras_off,
                )
                analyzed.append((frame, record))
        return analyzed

    def _record(self, face: Face, of_frame: Values) -> FaceRecord:
        details = face.expression if self._keeps_units else None
        return FaceRecord(
            face.track,
            face.box,
            face.score,
            face.frame.may_be_live(face.box),
            pose=face.pose,
            yawning=face.yawning,
            emotion=face.expression.emotion if face.expression else None,
            action_units=details.action_units if details else None,
            emotion_probabilities=details.probabilities if details else None,
            landmarks=face.landmarks if self._keeps_landmarks else None,
            measures={name: v for name, v in face.measures.items() if name not in of_frame},
        )
