from pathlib import Path

from attrs import evolve, frozen

from engage_bilstm.features import FRAMES_PER_MINUTE, LEAST_SAMPLES
from engage_fw import (
    ConfigError,
    Observations,
    Plugin,
    Timeline,
    hookimpl,
    option,
    pick_moments,
)

SHIPPED = Path(__file__).with_name("emotiw.safetensors")


class LearnedEngagement(Plugin):
    """Engagement as the mean of a BiLSTM's scores for the people in view."""

    needs = ("track", "head_pose")
    uses = ("emotion",)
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
        # The built-in rules still count boredom, and without frames they pick applause alone.
        counted = pick_moments(observations, 0).intervals
        heard = evolve(observations, frames=(), intervals=())
        applauded = pick_moments(heard, self.options.moments).highlights
        intervals = [
            evolve(
                interval,
                engagement=score.value if (score := audience.during(interval)) else None,
                engagement_low=None,
                engagement_high=None,
            )
            for interval in counted
        ]
        return Timeline(intervals, *audience.moments(self.options.moments, applauded))
