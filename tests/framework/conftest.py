import pytest
import toy_world

from engage_fw import analyze


@pytest.fixture
def call(tmp_path):
    """Twenty seconds in which Ben looks away, with clapping from 5 to 9."""
    return toy_world.record(tmp_path / "call.mp4", away=["Ben"], claps=[(5, 9)])


@pytest.fixture
def analyze_call(toys, call):
    return lambda output=None, **settings: analyze(call, output, **(toys | settings))
