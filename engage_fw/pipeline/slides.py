"""The report's slides: found by one plugin, scored by another, and titled only on request."""

from collections.abc import Callable, Iterable
from itertools import chain

from attrs import evolve

from engage_fw.plugins.manager import PluginManager
from engage_fw.records.slides import Slide
from engage_fw.records.timeline import Observations

LONGEST_TITLE = 200  # characters


def scored_slides(plugins: PluginManager, observations: Observations) -> tuple[Slide, ...]:
    answers = plugins.ask_all("find_slides", recording=observations.recording)
    # During a run, the plugin may have seen a few frames more than the observations hold.
    end_s = observations.recording.duration_s
    slides = tuple(
        evolve(slide, end_s=min(slide.end_s, end_s))
        for slide in chain.from_iterable(answers)
        if slide.start_s < end_s
    )
    if slides and plugins.serving("score_slides"):
        (slides,) = plugins.ask_all("score_slides", observations=observations, slides=slides)
    return retitled(slides, lambda title: title if plugins.context.slide_titles else "")


def retitled(slides: Iterable[Slide], change: Callable[[str], str]) -> tuple[Slide, ...]:
    """The slides with each title changed, and then made one line. An empty one becomes None."""

    def changed(title: str | None) -> str | None:
        return change(" ".join(title.split()))[:LONGEST_TITLE] or None if title else None

    return tuple(evolve(slide, title=changed(slide.title)) for slide in slides)
