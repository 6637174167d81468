"""The page in a real browser."""

import shutil
from pathlib import Path

import pytest
import toy_world
from attrs import evolve

from engage_fw import AudioEvent, Band, Interval, Labelled, Moment, Report, analyze
from engage_fw.testing import sample_report
from engage_plugins.report.html.plugin import render_page

MARKUP = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not chromium:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any console error, and any request for more than the page, fails the test."""
    faults, page = [], browser.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request",
        lambda r: r.url.startswith("blob:") or r.url.endswith("/page.html") or faults.append(r.url),
    )

    def show(report):
        Path("page.html").write_text(render_page(report), "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert not faults


def test_a_click_plays_the_readers_own_file_from_that_moment(show, toys, tmp_path):
    video = toy_world.record(tmp_path / "call.webm", 60, claps=[(40, 45)])
    page = show(analyze(video, **toys, interval=10))
    page.get_by_role("button", name="Highlight 1").click()
    assert "Choose the recording first" in page.inner_text("#player-note")
    page.set_input_files("#recording", video)
    page.locator("video").wait_for()
    assert 25 <= page.eval_on_selector("video", "video => video.currentTime") < 35
    page.eval_on_selector("video", "video => video.pause()")
    page.focus("#plots")
    for key in "End", "Enter":
        page.keyboard.press(key)
    assert page.eval_on_selector("video", "video => video.currentTime") >= 50


def test_hovering_and_keys_read_values_and_a_gap_is_no_zero(show):
    page = show(sample_report())
    page.hover("#plots")
    assert "1:00\u20132:00 · Engaged: 33%" in page.inner_text("#readout")
    page.focus("#plots")
    page.keyboard.press("ArrowRight")
    assert "Engaged" not in page.get_attribute("#plots", "aria-valuetext")
    assert page.get_attribute(".line", "d").endswith("666.67,66.7")


def test_users_text_stays_text(show):
    moments = (Moment(0, 9, MARKUP, MARKUP),)
    bands = (Band(MARKUP, [Labelled(0, 9, MARKUP)]),)
    page = show(
        evolve(
            sample_report(), recording=MARKUP, warnings=(MARKUP,), highlights=moments, bands=bands
        )
    )
    page.hover("#plots", position={"x": 2, "y": 2})
    assert page.locator("img").count() == 0
    assert page.inner_text("blockquote") == page.inner_text("h1") == MARKUP


@pytest.mark.parametrize("minutes", [0.05, 3, 180])
def test_it_fits_a_phone_at_any_length(show, minutes):
    end = minutes * 60
    intervals = tuple(
        Interval(t, min(t + 60, end), 12, 8, 0.7, 0.6, 0.8, applause_count=0)
        for t in range(0, int(end), 60)
    )
    moments = tuple(
        Moment(end * share, end * (share + 0.01), "A reason") for share in (0, 0.01, 0.02, 0.99)
    )
    events = (AudioEvent(0, end, "speech", -20),)
    page = show(
        Report(
            recording="a" * 90,
            duration_s=end,
            intervals=intervals,
            highlights=moments,
            audio_events=events,
        )
    )
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    places = [marker.bounding_box() for marker in page.locator(".markers button").all()]
    assert len({(round(place["x"] / 25), place["y"]) for place in places}) == 4


def test_dark_mode_is_for_the_screen_and_not_for_paper(show):
    page = show(sample_report())
    backgrounds = []
    for media in "screen", "print":
        page.emulate_media(media=media, color_scheme="dark")
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(20, 23, 27)", "rgb(255, 255, 255)"]
