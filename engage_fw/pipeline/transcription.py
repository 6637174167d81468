"""The words of the highlights and lows, from the sound. The rest is never transcribed."""

from engage_fw.pipeline.context import RunContext
from engage_fw.records.report import Report
from engage_fw.records.spans import Span, parts_within

LONGEST_S = 30  # what Whisper hears at once, and about what a quote holds
LEAST_SPEECH_S = 1
MARGIN_S = 0.3  # so that the first and last words are whole
AT_ONCE = 8


def _excerpt(moment: Span, speech: list[Span], duration_s: float) -> Span | None:
    """From a moment's first words. Without speech there is none, as words would be invented."""
    spoken = parts_within(moment, speech)
    if not spoken:
        return None
    start_s = max(0, spoken[0].start_s - MARGIN_S)
    spoken = parts_within(Span(start_s, start_s + LONGEST_S - MARGIN_S), spoken)
    if sum(part.duration_s for part in spoken) < LEAST_SPEECH_S:
        return None
    return Span(start_s, min(spoken[-1].end_s + MARGIN_S, duration_s))


def transcribed(run: RunContext, report: Report) -> dict[Span, str]:
    """What was said, by the time of each highlight and low. No name is hidden yet."""
    speech: list[Span] = [event for event in report.audio_events if event.label == "speech"]
    if "audio" not in run.plugins.context.stages:
        speech = [Span(0, report.duration_s)]
    moments = {Span(each.start_s, each.end_s) for each in (*report.highlights, *report.lowlights)}
    found = ((moment, _excerpt(moment, speech, report.duration_s)) for moment in moments)
    excerpts = sorted(((m, span) for m, span in found if span), key=lambda each: each[1].start_s)
    sounds = run.source.excerpts([span for _, span in excerpts])
    words: dict[Span, str] = {}
    for first in range(0, len(excerpts), AT_ONCE):
        batch = excerpts[first : first + AT_ONCE]
        run.report_progress("transcribing", batch[0][1].start_s)
        clips = [next(sounds) for _ in batch]
        texts = run.plugins.analyze("transcribe", clips[0].start_s, clips=clips)
        words |= {moment: text for (moment, _), text in zip(batch, texts, strict=True) if text}
    return words
