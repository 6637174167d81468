"""Install the project and its dependencies, apart from torch, for the framework's tests."""

import argparse
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Resolved together with the rest, because pytest has its own say on the version of pluggy.
TEST_TOOLS = ["hypothesis", "jsonschema", "pytest", "pytest-xdist"]


def install(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *arguments]
    subprocess.run(command, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help="take each declared minimum")
    lowest = parser.parse_args().lowest
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = [each for each in project["dependencies"] if not each.startswith("torch")]
    if lowest:
        requirements = [each.replace(">=", "==", 1) for each in requirements]
    install("--upgrade", "--prefer-binary", *requirements, *TEST_TOOLS)
    install("--no-deps", "--editable", str(ROOT))


if __name__ == "__main__":
    main()
