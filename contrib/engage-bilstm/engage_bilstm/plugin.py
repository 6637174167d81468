from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from engage_bilstm.features import FRAMES_PER_MINUTE, LEAST_SAMPLES
from engage_fw import (
    ConfigError,
    Interval,
    Moment,
    Observations,
    Plugin,
    Timeline,
    hookimpl,
    option,
    pick_moments,
)

SHIPPED = Path(__file__).with_name("emotiw.safetensors")


def _with_causes(lows: Sequence[Moment], observations: Observations) -> Iterator[Moment]:
    spans = tuple(Interval(low.start_s, low.end_s) for low in lows)
    counted = pick_moments(evolve(observations, intervals=spans), 0).intervals
    for low, interval in zip(lows, counted, strict=True):
        causes = [f"{n:.0f} {cause}" for cause, n in (interval.causes or {}).items() if round(n)]
        yield evolve(low, reason=f"{', '.join(causes)}. {low.reason}") if causes else low


class LearnedEngagement(Plugin):
    """Engagement as the mean of a BiLSTM's scores for the people in view."""

    licence = "CC-BY-NC-SA-4.0"
    code_licence = "Apache-2.0"
    needs = ("track", "head_pose")
    uses = ("emotion", "gaze_yaw", "gaze_pitch", "hand_raised", "drinking")
    infers = ("engagement",)
    reusable = True
    frames_per_minute = FRAMES_PER_MINUTE

    @frozen
    class Options:
        model: Path | None = option(None, "A model from `engage bilstm train`.")
        moments: int = option(4, "How many highlights, and how many lows, at most.", 0, 100)

    def load(self) -> None:
        from engage_bilstm.model import load_model

        self.model = load_model(self.options.model or SHIPPED)
        card = self.model.card
        if "units" in card.groups and "emotion" not in self.context.stages:
            raise ConfigError(
                "the model reads action units, but the emotion stage is off; "
                "turn it on, or train with --features pose"
            )
        if self.context.frames_per_minute < (least := 60 * LEAST_SAMPLES / card.segment_s):
            raise ConfigError(f"the model's short segments need --frames-per-minute {least:.0f}")

    @hookimpl
    def fuse(self, observations: Observations) -> Timeline:
        from engage_bilstm.audience import Audience

        audience = Audience(self.model, observations)
        # The built-in rules still count boredom and causes, and notice people leaving.
        by_rules = pick_moments(observations, self.options.moments)
        heard = evolve(observations, frames=(), intervals=())
        applauded = pick_moments(heard, self.options.moments).highlights
        intervals = [
            evolve(
                interval,
                engagement=score.value if (score := audience.during(interval)) else None,
                engagement_low=None,
                engagement_high=None,
            )
            for interval in by_rules.intervals
        ]
        highlights, dips = audience.moments(self.options.moments, applauded)
        departures = [
            low
            for low in by_rules.lowlights
            if low.kind == "departure"
            and not any(map(low.overlap_s, [*dips, *highlights[len(applauded) :]]))
        ]
        lows = [*_with_causes(dips, observations), *departures]
        return Timeline(intervals, highlights, lows[: self.options.moments])
