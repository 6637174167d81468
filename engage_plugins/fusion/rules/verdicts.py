"""Whether one face in one frame is engaged."""

from bisect import bisect_right
from collections.abc import Mapping

from engage_fw import FaceRecord, FrameRecord, Observations


class Verdicts:
    def __init__(self, observations: Observations, emotion_engages: bool) -> None:
        self._emotion_engages = emotion_engages
        self._measures = [m for m in observations.measures if m.engagement != "neither"]
        self._sounds = {
            measure.name: [e for e in observations.audio_events if e.label == measure.name]
            for measure in self._measures
            if measure.per == "sound"
        }

    def _heard_at(self, time_s: float) -> dict[str, bool]:
        heard = {}
        for label, events in self._sounds.items():
            begun = bisect_right(events, time_s, key=lambda event: event.start_s)
            heard[label] = begun > 0 and events[begun - 1].holds(time_s)
        return heard

    def of_frame(self, frame: FrameRecord) -> list[bool]:
        """For the counted faces that can be judged."""
        shared = {**frame.measures, **self._heard_at(frame.time_s)}
        verdicts = (self._is_engaged(face, {**shared, **face.measures}) for face in frame.counted)
        return [verdict for verdict in verdicts if verdict is not None]

    def _is_engaged(self, face: FaceRecord, values: Mapping[str, bool | float]) -> bool | None:
        """A sign against engagement outweighs a sign for it, which outweighs looking away."""
        if face.looking_away is None:
            return None
        signs = {measure.engagement for measure in self._measures if measure.holds(values)}
        if face.yawning or "against" in signs:
            return False
        is_expressive = self._emotion_engages and face.emotion not in (None, "neutral")
        return "for" in signs or is_expressive or not face.looking_away
