import os
from pathlib import Path

import pytest

# The reference data has the makers' files, so that these packages' tests need no download.
DATA = Path(folder).absolute() if (folder := os.environ.get("ENGAGE_TEST_DATA")) else None
if DATA:
    os.environ["ENGAGE_MODEL_DIR"] = str(DATA / "models")


@pytest.fixture(scope="session")
def data():
    if not DATA:
        pytest.skip("needs ENGAGE_TEST_DATA")
    return DATA


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
