"""The real `egolink` command, run as a process."""

import csv
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from egolink.cli.main import main
from tests.support.servers import PASSWORDS

EGOLINK = Path(sys.executable).with_name("egolink")
VIRTUOSO_ACCOUNTS = {
    "EGOLINK_USER": "reader",
    "EGOLINK_PASSWORD": PASSWORDS["reader"],
    "EGOLINK_UPDATE_USER": "writer",
    "EGOLINK_UPDATE_PASSWORD": PASSWORDS["writer"],
}

# Importing takes longer than most commands' work, so their processes are forks of one that has done it.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "egolink.pipeline.reporting", "egolink.pipeline.tasks.classify", "egolink.evaluate.classification"]
)


def egolink(*arguments, status=0, env=None, cwd=None, fresh=False):
    """Everything that the command printed, once it has ended with `status` and no traceback.

    With `fresh`, the installed script starts a new interpreter.
    """
    variables = {name: value for name, value in os.environ.items() if not name.startswith("EGOLINK_")} | (env or {})
    command, cwd = [str(EGOLINK), *map(str, arguments)], Path(cwd or ".").resolve()
    with tempfile.TemporaryDirectory() as folder:
        streams = Path(folder, "stdout"), Path(folder, "stderr")
        if fresh:
            with streams[0].open("w") as stdout, streams[1].open("w") as stderr:
                ended = subprocess.run(command, env=variables, cwd=cwd, stdout=stdout, stderr=stderr).returncode
        else:
            (process := _FORKS.Process(target=_as_command, args=(command, variables, cwd, streams))).start()
            process.join()
            ended = process.exitcode
        output = "".join(stream.read_text(encoding="utf-8") for stream in streams)
    assert ended == status, output
    assert "Traceback" not in output
    return output


def _as_command(command, variables, cwd, streams):
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = command
    main()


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
