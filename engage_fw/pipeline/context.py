"""What all parts of one run share."""

import threading

from attrs import frozen

from engage_fw.errors import Cancelled
from engage_fw.media.sources import MediaSource
from engage_fw.pipeline.event_bus import EventBus
from engage_fw.plugins.manager import PluginManager
from engage_fw.privacy.gate import Gate
from engage_fw.records.events import Progress


@frozen
class RunContext:
    source: MediaSource
    plugins: PluginManager
    gate: Gate
    events: EventBus
    stopping: threading.Event

    def stop_if_due(self) -> None:
        """Raise if the run was cancelled, or an observer failed."""
        self.events.raise_errors()
        if self.stopping.is_set():
            raise Cancelled("the analysis was cancelled")

    def report_progress(self, task: str, time_s: float) -> None:
        """Every long loop calls this, so it is also where a run is stopped."""
        self.stop_if_due()
        if self.source.is_live:
            self.events.limit_backlog()
        self.events.publish(Progress(task, time_s))
