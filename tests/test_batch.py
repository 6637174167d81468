import csv
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import toy_world

from engage_fw import load_report
from engage_fw.privacy import rules

FLAGS = ["--face", "squares", "--head-pose", "marks", "--audio", "loudness", "--plugin", "fate"]
FLAGS += [part for stage in ("landmarks", "emotion", "tone") for part in (f"--{stage}", "none")]


@pytest.fixture
def batch(install, engage, tmp_path):
    for stage, name in ("face", "Squares"), ("head_pose", "Marks"), ("audio", "Loudness"):
        install(stage, name.lower(), f"toy_world:{name}")
    install("extra", "fate", "batch_plugins:Fate")
    (tmp_path / "in/week 2").mkdir(parents=True)
    toy_world.record(tmp_path / "in/slow.mp4", claps=[(3, 6)])
    toy_world.record(tmp_path / "in/week 2/slow.mkv", away=["Ben"])
    toy_world.record(tmp_path / "in/=<b>#.mp4", people=["Cy"])
    return lambda *more, output="out", status=0: (
        engage("batch", "in", "-o", output, *FLAGS, *more, status=status).stdout
    )


def index(folder="out"):
    return {
        row["recording"]: row
        for row in csv.DictReader(Path(folder, "index.csv").read_text().splitlines())
    }


def test_it_carries_on_past_a_bad_file_and_a_dead_worker(batch, tmp_path):
    Path("in/bad.mp4").write_text("not a video")
    Path("in/notes.txt").write_text("ignored")
    toy_world.record(tmp_path / "in/crash.mp4")
    assert batch("--workers", 2, status=1).startswith("3 analysed, 0 unchanged, 2 failed")
    rows = index()
    assert {name: row["engagement"] for name, row in rows.items()} == {
        "'=<b>#.mp4": "1.0",
        "bad.mp4": "",
        "crash.mp4": "",
        "slow.mp4": "1.0",
        "week 2/slow.mkv": "0.5",
    }
    assert "died" in rows["crash.mp4"]["notes"]
    page = Path("out/index.html").read_text()
    assert 'href="./%3D%3Cb%3E%23-mp4/report.html">=&lt;b&gt;#.mp4' in page
    assert str(tmp_path) not in page
    assert Path("out", rows["week 2/slow.mkv"]["report"]).is_file()


def test_a_second_run_does_only_what_changed(batch, tmp_path):
    def analysed(*more):
        return int(batch("--opt-out", "consent.toml", *more).split()[0])

    Path("consent.toml").write_text("version = 1")
    assert [analysed(), analysed()] == [3, 0]
    toy_world.record(tmp_path / "in/slow.mp4", 25)
    Path("out/week 2/slow-mkv/report.html").unlink()
    assert analysed() == 2
    Path("consent.toml").write_text("[[person]]\nregion = [0, 0, 0.1, 1]")
    assert analysed() == 3
    assert index()["slow.mp4"]["participants"] == "1.0"
    metadata = next(tmp_path.glob("site/package1-*/METADATA"))
    metadata.write_text(metadata.read_text().replace("Version: 1.0", "Version: 1.1"))
    assert [analysed(), analysed("--interval", 5), analysed("--interval", 5)] == [3, 3, 0]


@pytest.fixture
def cluster(tmp_path, batch):
    """A scheduler on loopback, and a way to start workers, each a process of its own."""
    distributed = pytest.importorskip("distributed")
    workers = []
    with distributed.LocalCluster(
        n_workers=0,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as scheduler:

        def start(count, **environment):
            path = os.pathsep.join([str(tmp_path / "site"), str(Path(__file__).parent)])
            command = [
                sys.executable,
                "-m",
                "dask",
                "worker",
                scheduler.scheduler_address,
                "--host",
                "127.0.0.1",
                "--nthreads",
                "1",
                "--no-nanny",
                "--no-dashboard",
            ]
            workers.extend(
                subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path} | environment)
                for _ in range(count)
            )
            with distributed.Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(count, timeout=90)
            return scheduler.scheduler_address

        yield start
        for worker in workers:
            worker.kill()
            worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(batch, cluster):
    def kill_the_hanging_worker():
        for _ in range(900):
            if Path("hanging-process").exists():
                os.kill(int(Path("hanging-process").read_text()), signal.SIGKILL)
                return
            time.sleep(0.1)

    Path("consent.toml").write_text("[[person]]\nregion = [0, 0, 0.1, 1]")
    rules.SYSTEM_POLICY.write_text('opt_out = "consent.toml"')  # which only the submitter has
    batch(output="local")
    Path("hang").touch()
    threading.Thread(target=kill_the_hanging_worker, daemon=True).start()
    assert batch("--scheduler", cluster(2)).startswith("3 analysed")
    assert Path("hanging-process").exists()
    local, remote = (
        {p.relative_to(f): load_report(p) for p in Path(f).rglob("report.json")}
        for f in ("local", "out")
    )
    assert remote == local
    assert [report.privacy.people_listed for report in remote.values()] == [1, 1, 1]


def test_a_worker_under_other_privacy_rules_refuses(batch, cluster, tmp_path):
    Path("theirs.toml").write_text('privacy_profile = "strict"')
    batch("--scheduler", cluster(1, ENGAGE_POLICY=str(tmp_path / "theirs.toml")), status=1)
    assert all("refused" in row["notes"] for row in index().values())
    assert not list(Path("out").rglob("report.json"))
