import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from egolink.project.folders import SHIPPED
from tests.support.commands import egolink, read_json

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked wheel, which stands before the checkout on the import path."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_project_and_data_file(installed):
    def files(folder):
        paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(folder) for path in paths}

    assert files(installed / "egolink") == files(ROOT / "app/egolink") | {"queries" / path for path in files(SHIPPED)}


def test_the_wheel_runs_the_demo_outside_the_checkout(installed):
    settings = installed / "egolink/queries/treatments/egolink.toml"
    settings.write_text(settings.read_text().replace('title = "', 'title = "From the wheel: '))
    egolink("run", env={"PYTHONPATH": str(installed)}, fresh=True)
    assert "From the wheel: " in Path("out/report.html").read_text()
    assert read_json("out/metrics.json")["validated"]
