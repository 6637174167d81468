"""What the core does with a slides plugin's answer."""

import pytest
import toy_world

from engage_fw import ConfigError, Plugin, PluginError, Slide, analyze, hookimpl, load_report

TITLES = (
    "Interview with\nBen Carter",
    "BEN CARTER'S RESULTS",
    "Thanks, Ben!",
    "BenCarter: a case study",
    "Benefits of sampling",
)


@pytest.fixture
def run(install, toys):
    def run(slides=None, **settings):
        class Fixed(Plugin):
            infers = ()

            @hookimpl
            def find_slides(self):
                return slides or [Slide(10 * n, 10 * n + 10, title=t) for n, t in enumerate(TITLES)]

        install("slides", "fixed", Fixed)
        path = toy_world.record("a.mp4", 45, away=lambda t: ["Ana"] * (10 <= t < 20), sound=False)
        return analyze(path, "out", **toys, slides="fixed", **settings)

    return run


def test_each_slide_has_its_own_engagement_and_no_title_by_default(run):
    slides = run().slides
    assert [slide.engagement for slide in slides] == [1, 0.5, 1, 1, 1]
    assert slides[1].engagement_low < 0.5 < slides[1].engagement_high
    assert slides[-1].end_s == pytest.approx(45, abs=0.1)
    assert {slide.title for slide in slides} == {None}
    assert [slide.engagement for slide in load_report("out").slides] == [1, 0.5, 1, 1, 1]


def test_a_profile_that_forbids_engagement_leaves_slides_without_it(toys, run):
    toys.pop("head_pose")
    slides = run(privacy_profile="no-emotion", head_pose="none").slides
    assert [slide.engagement for slide in slides] == [None] * 5


def test_an_excluded_name_is_hidden_in_titles(run):
    report = run(slide_titles=True, privacy="colour", exclude_name="Ben Carter")
    assert [slide.title for slide in report.slides] == [
        "Interview with [name]",
        "[name]'S RESULTS",
        "Thanks, [name]!",
        "[name]: a case study",
        "Benefits of sampling",
    ]


@pytest.mark.parametrize("setting", ["exclude_region", "opt_in"])
def test_titles_are_left_out_if_an_excluded_persons_name_is_unknown(run, setting):
    value = toy_world.consent('[[person]]\nname = "Ana"') if setting == "opt_in" else "0.9,0,0.1,1"
    report = run(slide_titles=True, privacy="colour", **{setting: value})
    assert {slide.title for slide in report.slides} == {None}
    assert any("titles are left out" in warning for warning in report.warnings)


def test_overlapping_slides_are_the_plugins_fault(run):
    with pytest.raises(PluginError, match="must not overlap"):
        run([Slide(0, 20), Slide(10, 30)])


@pytest.mark.parametrize("stage", ["slides", "layout"])
def test_titles_cannot_be_asked_for_with_the_slides_off(toys, stage):
    with pytest.raises(ConfigError, match=f"needs the {stage} stage"):
        analyze("a.mp4", slide_titles=True, **toys, **{stage: "none"})
