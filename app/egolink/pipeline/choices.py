"""From what a user chose to a project and its full options."""

from collections.abc import Mapping
from typing import Any

from egolink.pipeline.record import RUN_FILE, read_run, recorded_source
from egolink.project.folders import DEFAULT_PROJECT
from egolink.project.model import Project
from egolink.project.options import Options


def choose(choices: Mapping[str, Any], *, like_last_run: bool = False) -> tuple[Project, Options]:
    """With `like_last_run`, the project and the source default to those of the run in the output folder."""
    chosen = dict(choices)
    name = chosen.pop("project", None)
    project = Project.load(name or DEFAULT_PROJECT)
    options = project.options(**chosen)
    if not (like_last_run and (options.out / RUN_FILE).exists()):
        return project, options
    last = read_run(options.out)
    if name is None and last["project"] != project.reference:
        project = Project.load(last["project"])
        options = project.options(**chosen).overridden_by({"out": options.out})
    if last["project"] == project.reference and not (options.data or options.endpoint):
        options = options.overridden_by(recorded_source(last))
    return project, options
