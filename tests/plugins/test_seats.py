"""Tracks in tiles: how long they last, and who is there with their face hidden."""

import numpy as np
import pytest
from attrs import evolve
from call_world import laid_out, name_of, seat
from hypothesis import given, settings
from hypothesis import strategies as st

from engage_fw import Box, analyze
from engage_fw.testing import Seat, Theme, draw_call, write_recording
from engage_plugins.track.tiles.tracks import Tracks


def follow(*screens):
    tracks = Tracks()
    frames = laid_out((screen.pixels, screen.faces) for screen in screens)
    return [tracks.advance(frame, faces) for frame, faces in frames], tracks


def gallery(count=4, sway=0, **changed):
    return draw_call([changed.get(f"seat{n}") or seat(n, shift=sway) for n in range(count)])


@pytest.mark.parametrize("name", [None, ""])
def test_a_track_lasts_however_its_owner_moves_in_the_tile(name):
    shifts = 0, 75, -60, 10
    numbers, _ = follow(*(draw_call([seat(n, x, name=name) for n in range(4)]) for x in shifts))
    assert numbers == [[1, 2, 3, 4]] * 4


@pytest.mark.parametrize("name", [None, ""])
def test_tracks_last_through_changes_of_resolution(name):
    sizes = enumerate([(1920, 1080), (1280, 720), (960, 540), (1920, 1080)])
    screens = (
        draw_call([seat(n, shift=step, name=name) for n in range(16)], theme=Theme(*size))
        for step, size in sizes
    )
    assert follow(*screens)[0] == [list(range(1, 17))] * 4


def test_a_track_follows_its_caption_into_a_strip_and_back():
    strip = draw_call([seat(n) for n in (3, 0)], "strip")
    numbers, _ = follow(gallery(), *[strip] * 4, gallery())
    assert numbers[1:] == [*[[4, 1]] * 4, [1, 2, 3, 4]]


def test_without_captions_a_speaker_who_returns_is_only_likely_the_same():
    speakers = (draw_call([seat(person, name="")]) for person in (0, 0, 1, 1, 1, 1, 0))
    numbers, tracks = follow(*speakers)
    assert (numbers[-1], tracks.resumed) == ([3], {3: 1})


@settings(max_examples=12)
@given(
    st.lists(st.lists(st.integers(0, 7), min_size=2, max_size=6, unique=True), max_size=4),
    st.sampled_from([name_of, "Student {}".format, lambda _: "iPhone", lambda _: ""]),
    st.sampled_from([None, 0]),
)
def test_no_track_changes_person(orders, name, wall):
    screens = (draw_call([seat(n, wall=wall, name=name(n)) for n in order]) for order in orders)
    person_of = {}
    for order, numbers in zip(orders, follow(*screens)[0], strict=True):
        for person, number in zip(order, numbers, strict=True):
            assert person_of.setdefault(number, person) == person


def test_one_digit_tells_two_captions_apart():
    first, second = (gallery(seat1=seat(1, name=f"Student {digit}")) for digit in (1, 7))
    assert follow(first, first, second)[0][-1] == [1, 5, 3, 4]


@pytest.mark.parametrize("name", [None, ""])
def test_a_head_that_is_down_stays_in_its_seat_and_comes_back_on_its_track(name):
    up, down = (gallery(seat2=seat(2, down=depth, name=name)) for depth in (0, 100))
    _, tracks = follow(up, *[down] * 5)
    assert list(tracks.hidden) == [3]
    assert tracks.hidden[3].iou(up.faces[2]) > 0.9
    numbers, tracks = follow(up, *[down] * 5, up)
    assert (numbers[-1], tracks.hidden) == ([1, 2, 3, 4], {})


def test_nobody_is_hidden_in_a_tile_that_has_changed_hands_or_gone():
    assert follow(gallery(), gallery(seat2=seat(5, down=100)))[1].hidden == {}
    assert follow(gallery(), gallery(3))[1].hidden == {}


def test_a_track_returns_with_its_camera():
    off = gallery(seat1=Seat(name_of(1)))
    assert follow(gallery(), *[off] * 4, gallery(sway=3))[0][-1] == [1, 2, 3, 4]


def test_a_profile_photo_does_not_carry_on_the_live_track():
    photo = seat(1, wall=9)
    screens = [gallery(sway=n % 2, seat1=photo if n > 1 else None) for n in range(5)]
    numbers, tracks = follow(*screens)
    assert (numbers[-1], tracks.stills()) == ([1, 5, 3, 4], {5})


def test_a_box_that_is_found_once_is_nobody_unless_it_has_a_tile_to_itself():
    last = gallery(seat3=seat(6))
    stray = evolve(last, faces=(*last.faces, Box(30, 40, 60, 70)))
    numbers, tracks = follow(gallery(sway=2), stray)
    assert (numbers[-1], tracks.stills()) == ([1, 2, 3, 5, 6], {6})


def test_a_box_on_a_chart_is_nobody():
    chart = evolve(gallery(), pixels=np.full((720, 1280, 3), 250, np.uint8), faces=())
    _, tracks = follow(chart, evolve(chart, faces=(Box(1100, 60, 80, 90),)), chart)
    assert tracks.stills() == {1}


@pytest.mark.parametrize(
    ("excluded", "people", "away", "cameras_off"),
    [((), 3, 1, 1), ((name_of(1), name_of(2)), 2, 0, 0)],
)
def test_heads_down_and_cameras_off_are_counted_unless_excluded(
    excluded, people, away, cameras_off
):
    pytest.importorskip("rapidocr")
    up = [gallery(sway=n % 2) for n in range(4)]
    later = [gallery(sway=n % 2, seat1=seat(1, down=135), seat2=Seat(name_of(2))) for n in range(4)]
    call = write_recording("call.mp4", (screen.pixels for screen in up + later), 1 / 5)
    off = dict.fromkeys(["landmarks", "emotion", "yawn", "measure"], "none")
    last = analyze(call, config=False, interval=20, exclude_name=excluded, **off).intervals[-1]
    assert (last.participants, last.looking_away, last.cameras_off) == (people, away, cameras_off)


def test_a_face_that_sinks_half_out_of_its_tile_is_not_put_in_the_tile_below():
    low = gallery(seat1=seat(1, down=100))
    low = evolve(low, faces=(*low.faces, Box(886, 297, 146, 168)))
    numbers, tracks = follow(gallery(), low)
    assert (numbers[-1], tracks.hidden) == ([1, 3, 4, 2], {})
