"""For an environment with nothing but the wheel: `tox -e tutorial`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
OFFLINE = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"network use: {arguments}")
sys.addaudithook(refuse)
import engage_plugins
from engage_fw.cli.main import main
assert "site-packages" in engage_plugins.__file__
main()
"""


def test_the_demo_runs_offline_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-c", OFFLINE, "demo"], cwd=tmp_path, check=True)
    report = json.loads((tmp_path / "engage-demo/report.json").read_text())
    assert report["intervals"][0]["participants"] == 5


@pytest.mark.skipif(
    "ENGAGE_TEST_DATA" not in os.environ, reason="needs YuNet's weights from ENGAGE_TEST_DATA"
)
def test_following_the_tutorial_changes_the_report(tmp_path):
    script = ["set -e"]
    for language, code in re.findall(
        r"```(sh|python)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL
    ):
        script.append(
            code if language == "sh" else f"cat > engage_yunet/__init__.py <<'END'\n{code}END"
        )
    models = str(Path(os.environ["ENGAGE_TEST_DATA"], "models").absolute())
    try:
        subprocess.run(
            ["bash", "-c", "\n".join(script)],
            cwd=tmp_path,
            check=True,
            env=os.environ | {"ENGAGE_MODEL_DIR": models},
        )
    finally:
        subprocess.run([sys.executable, "-m", "pip", "uninstall", "-y", "engage-yunet"], check=True)
    ours, theirs = (
        json.loads((tmp_path / "engage-yunet" / name / "report.json").read_text())
        for name in ("sample", "with-yunet")
    )
    assert (ours["plugins"]["face"]["name"], theirs["plugins"]["face"]["name"]) == (
        "retinaface",
        "yunet",
    )
    assert theirs["plugins"]["face"]["options"]["threshold"] == 0.7
    assert theirs["intervals"][0]["participants"] == 5
    assert "yunet" in theirs["timings"]
