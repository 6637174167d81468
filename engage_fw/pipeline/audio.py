"""The sound branch: clips through the analyzers, and their events joined up."""

import math
import threading
from collections.abc import Iterator

import numpy as np
from attrs import evolve, frozen

from engage_fw.media.audio import AudioReader
from engage_fw.media.container import Media
from engage_fw.plugins.manager import Bus
from engage_fw.records.events import AudioEventFound, Progress
from engage_fw.records.sound import AudioEvent, Clip, Tone
from engage_fw.records.spans import Span, joined, parts_within

TOUCHING_S = 0.01
SILENCE_DBFS = -120
TONE_S, SHORTEST_TONE_S = 3.0, 1.0


@frozen
class Hearing:
    events: tuple[AudioEvent, ...] = ()
    tones: tuple[Tone, ...] = ()
    heard: tuple[Span, ...] = ()  # what the audio plugin judged
    unreadable: tuple[Span, ...] = ()


def _dbfs(power: float) -> float:
    return max(SILENCE_DBFS, 10 * math.log10(power + 1e-30))


def _measured(clip: Clip, found: list[AudioEvent], heard: list[Span]) -> list[AudioEvent]:
    events = []
    for label in {event.label for event in found}:
        for span in joined((event for event in found if event.label == label), TOUCHING_S):
            for part in parts_within(span, heard):
                samples = clip.part(part.start_s, part.end_s).samples
                if len(samples):
                    events.append(
                        AudioEvent(
                            part.start_s, part.end_s, label, _dbfs(float(np.square(samples).mean()))
                        )
                    )
    return sorted(events, key=lambda event: (event.start_s, event.label))


def _continued(first: AudioEvent, second: AudioEvent) -> AudioEvent:
    energy = sum(event.duration_s * 10 ** ((event.rms_dbfs or 0) / 10) for event in (first, second))
    return evolve(
        first, end_s=second.end_s, rms_dbfs=_dbfs(energy / (second.end_s - first.start_s))
    )


def _utterances(clip: Clip, events: list[AudioEvent]) -> Iterator[Clip]:
    for event in events:
        if event.label == "speech" and event.duration_s >= SHORTEST_TONE_S:
            edges = np.linspace(
                event.start_s, event.end_s, max(1, round(event.duration_s / TONE_S)) + 1
            )
            yield from map(clip.part, edges[:-1], edges[1:])


def listen(media: Media, bus: Bus, stop: threading.Event) -> Hearing:
    reader = AudioReader(media)
    events: list[AudioEvent] = []
    tones: list[Tone] = []
    judged: list[Span] = []
    open_events: dict[
        str, AudioEvent
    ] = {}  # the latest of each label, which the next clip may continue

    def close(event: AudioEvent) -> None:
        events.append(event)
        bus.emit(AudioEventFound(event))

    for clip in reader.clips():
        if stop.is_set():
            break
        heard = parts_within(clip, reader.heard)
        found = bus.analyze("detect_audio_events", clip.start_s, clips=[clip])[0]
        judged += [] if found is None else heard
        in_clip = _measured(clip, found or [], heard)
        utterances = list(_utterances(clip, in_clip))
        verdicts = bus.analyze("classify_tone", clip.start_s, clips=utterances)
        tones += [
            Tone(u.start_s, u.end_s, calm)
            for u, calm in zip(utterances, verdicts, strict=True)
            if calm is not None
        ]
        bus.ask_all("analyze_clip", clip.start_s, clip=clip, events=tuple(in_clip))
        for event in in_clip:
            earlier = open_events.get(event.label)
            continues = earlier and event.start_s - earlier.end_s <= TOUCHING_S
            if earlier and not continues:
                close(earlier)
            open_events[event.label] = (
                _continued(earlier, event) if earlier and continues else event
            )
        bus.emit(Progress("listening", clip.end_s))
    for event in open_events.values():
        close(event)
    events.sort(key=lambda event: (event.start_s, event.label))
    return Hearing(
        tuple(events), tuple(tones), tuple(joined(judged, TOUCHING_S)), tuple(reader.unreadable)
    )
