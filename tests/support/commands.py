"""The real `egolink` command, run as a process."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.servers import PASSWORDS

EGOLINK = Path(sys.executable).with_name("egolink")
VIRTUOSO_ACCOUNTS = {
    "EGOLINK_USER": "reader",
    "EGOLINK_PASSWORD": PASSWORDS["reader"],
    "EGOLINK_UPDATE_USER": "writer",
    "EGOLINK_UPDATE_PASSWORD": PASSWORDS["writer"],
}


def egolink(*arguments, status=0, env=None, cwd=None):
    """Everything that the command printed, once it has ended with `status` and no traceback."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("EGOLINK_")}
    done = subprocess.run(
        [EGOLINK, *map(str, arguments)], env=inherited | (env or {}), cwd=cwd, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == status, output
    assert "Traceback" not in output
    return output


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def short_rows(path):
    """A CSV file's rows, with each IRI cut to its last segment."""
    return {tuple(cell.replace("#", "/").rpartition("/")[2] for cell in row.values()) for row in read_csv(path)}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
