"""One run: a recording in, a report and its files out."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from attrs import evolve

from engage_fw.config.settings import Settings
from engage_fw.errors import MediaError
from engage_fw.logs import log
from engage_fw.media.container import Media, probe
from engage_fw.media.sources import RecordingFrames
from engage_fw.output.folder import OutputFolder, rendered
from engage_fw.pipeline import warnings
from engage_fw.pipeline.audio import Hearing, listen
from engage_fw.pipeline.intervals import tally
from engage_fw.pipeline.side_files import SideFiles
from engage_fw.pipeline.video import Watcher
from engage_fw.plugins.manager import Bus
from engage_fw.plugins.selection import select
from engage_fw.plugins.stages import PICTURE_STAGES, SOUND_STAGES, STAGES
from engage_fw.privacy.gate import Gate
from engage_fw.privacy.rules import Policy, load_rules
from engage_fw.records.events import Observer, RunFinished, RunStarted
from engage_fw.records.faces import FrameRecord
from engage_fw.records.report import Gap, Observations, PluginInfo, Report, Timeline
from engage_fw.records.spans import Span, joined

USUAL_FILES = ("timeline.csv", "report.html")


class Run:
    """Making one refuses whatever cannot work, before the recording is opened."""

    def __init__(
        self,
        settings: Settings,
        observers: Sequence[Observer] = (),
        extra_policies: Sequence[Policy] = (),
        keep_details: bool = False,
    ) -> None:
        self._keeps_details = keep_details or settings.per_face
        self.settings, self.rules = settings, load_rules(settings, extra_policies)
        self.bus = Bus(select(settings, self.rules), settings, observers)
        self.gate = Gate(self.rules, self.bus)
        self.stages = {pick.stage for pick in self.bus.picks}
        self.frames: tuple[FrameRecord, ...] = ()

    def analyze(self, path: Path, output: Path | None = None) -> Report:
        started = time.perf_counter()
        folder = OutputFolder(output, expected=USUAL_FILES) if output else None
        unnamed_exclusions = any(map(self.bus.serving, ("exclude_regions", "exclude_tracks")))
        side_files = SideFiles(self.settings, self.rules, unnamed_exclusions)
        media = probe(path)
        recording, bus = media.recording, self.bus
        watches = recording.has_video and "frame" in self.stages
        listens = recording.has_audio and bool(
            bus.serving("detect_audio_events") or bus.serving("analyze_clip")
        )
        idle = {*(() if watches else PICTURE_STAGES), *(() if listens else SOUND_STAGES)}
        bus.load(STAGES.keys() - idle)
        if watches:
            self.gate.enrol()
        log.debug("run started", recording=recording.name, duration_s=recording.duration_s)
        bus.emit(RunStarted(recording))
        seen, unseen, hearing = self._observe(media, watches, listens)
        if (unseen or hearing.unreadable) and not seen and not hearing.heard:
            raise MediaError(f"{path} is too damaged to decode")

        frames = self.frames = tuple(self.rules.profile.thinned(seen))
        faces_sought = "face" in self.stages
        intervals = tally(
            recording.duration_s, self.settings.interval, frames, faces_sought, hearing
        )
        observations = Observations(
            recording, frames, hearing.events, hearing.tones, tuple(intervals)
        )
        timeline = next(iter(bus.ask_all("fuse", observations=observations)), Timeline(intervals))
        observations = evolve(observations, intervals=timeline.intervals)
        gaps = [
            Gap(s.start_s, s.end_s, name)
            for name, spans in (("video", unseen), ("audio", hearing.unreadable))
            for s in spans
        ]
        report = Report(
            recording=recording.name,
            duration_s=recording.duration_s,
            warnings=(
                *warnings.about_the_file(recording, gaps, self.stages),
                *warnings.about_the_faces(seen if faces_sought else (), frames, self.rules.profile),
                *warnings.about_privacy(self.gate.summary),
            ),
            privacy=self.gate.summary,
            plugins=self._plugin_infos(),
            intervals=timeline.intervals,
            audio_events=hearing.events,
            highlights=timeline.highlights,
            lowlights=timeline.lowlights,
            unreadable=tuple(gaps),
            extras={
                p.name: bus.call(p, "summarize", observations=observations)
                for p in bus.serving("summarize")
            },
            bands=tuple(band for bands in bus.ask_all("draw_bands") for band in bands),
            timings={**bus.timings, "total": time.perf_counter() - started},
        )
        report = side_files.annotate(report)
        if folder:
            report = folder.publish(
                report, rendered(report, frames if self.settings.per_face else None, bus)
            )
        log.debug("run finished", timings=report.timings)
        bus.emit(RunFinished(report))
        return report

    def _observe(
        self, media: Media, watches: bool, listens: bool
    ) -> tuple[list[FrameRecord], list[Span], Hearing]:
        """Listen in a second thread while watching in this one. A fault in either stops both."""
        stop = threading.Event()
        with ThreadPoolExecutor(1, "engage-listen") as pool:
            hearing = (
                pool.submit(listen, media, self.bus, stop) if listens else pool.submit(Hearing)
            )
            try:
                seen, unseen = (
                    self._watch(media, lambda *_: hearing.done() and hearing.result())
                    if watches
                    else ([], [])
                )
                return seen, unseen, hearing.result()
            finally:
                stop.set()

    def _watch(
        self, media: Media, check: Callable[..., object]
    ) -> tuple[list[FrameRecord], list[Span]]:
        (times,) = self.bus.ask_all("plan_frames", recording=media.recording)
        with RecordingFrames(media) as source:
            seen = Watcher(source, self.bus, self.gate, self._keeps_details).watch(times, check)
            return seen, joined(source.unreadable, 0.1)

    def _plugin_infos(self) -> dict[str, PluginInfo]:
        return {
            f"{pick.stage}.{pick.name}" if STAGES[pick.stage].many else pick.stage: pick.info
            for pick in self.bus.picks
        }
