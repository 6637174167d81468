from attrs import evolve

from engage_fw import Moment, Slide
from engage_fw.testing import sample_report
from engage_plugins.report.chapters import Chapters


def test_chapters_follow_the_slides_and_never_overlap():
    report = evolve(
        sample_report(),
        slides=(Slide(0, 58, title="A <b>\n--> B"), Slide(58, 150)),
        highlights=(Moment(100, 110, "Applause", kind="applause"),),
    )
    assert Chapters().render_report(report)["chapters.vtt"].split("\n\n") == [
        "WEBVTT",
        "00:00:00.000 --> 00:00:58.000\nSlide 1: A &lt;b&gt; --&gt; B",
        "00:00:58.000 --> 00:01:40.000\nSlide 2 · Low 1: Engagement 33%",
        "00:01:40.000 --> 00:01:50.000\nSlide 2 · Low 1: Engagement 33% · Highlight 1: Applause",
        "00:01:50.000 --> 00:02:00.000\nSlide 2 · Low 1: Engagement 33%",
        "00:02:00.000 --> 00:02:30.000\nSlide 2\n",
    ]
