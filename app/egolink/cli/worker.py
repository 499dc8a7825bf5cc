"""`train --container`: the same command, passed on to a container."""

import os
from pathlib import Path

from egolink.container import run_worker
from egolink.project.connection import SECRET_VARIABLES
from egolink.project.folders import lineage
from egolink.project.model import Project
from egolink.project.options import DataArgument, Options

_TRAIN_OPTIONS = (
    *("data", "endpoint", "update_endpoint", "graph", "out", "seed", "model", "sampler", "epochs"),
    *("auth", "user", "update_user", "password_file", "update_password_file", "endpoint_token_file"),
    *("update_token_file", "ca_file", "client_cert", "client_key"),
)
_TRAIN_SWITCHES = ("publish_predictions", "publish_proofs", "confirm_drop")


def train_in_container(project: Project, options: Options) -> int:
    """Files are mounted at their own paths, and only the output folder is writable."""
    options = options.overridden_by({"out": options.out}).relative_to(Path.cwd())
    options.out.mkdir(mode=0o700, parents=True, exist_ok=True)
    arguments = ["train", f"--project={project.folder.resolve()}"]
    readable = [folder.resolve() for folder in lineage(project.folder)]
    for name in _TRAIN_OPTIONS:
        value = getattr(options, name)
        values = value if isinstance(value, tuple) else [value] * (value is not None)
        # A path with ".." leads through folders that the container lacks.
        values = [each.resolve() if isinstance(each, Path) else each for each in values]
        arguments += [f"--{name.replace('_', '-')}={each}" for each in values]
        readable += [each for each in values if isinstance(each, Path)]
    # Said either way, or the worker would follow egolink.toml against the command line.
    arguments += [f"--{'' if getattr(options, name) else 'no-'}{name.replace('_', '-')}" for name in _TRAIN_SWITCHES]
    readable += [Path(item.location) for item in map(DataArgument.parse, options.data) if not item.is_url]
    return run_worker(
        arguments,
        image=options.image,
        environment={name: os.environ[name] for name in SECRET_VARIABLES if name in os.environ},
        mounts=dict.fromkeys(readable, False) | {options.out.resolve(): True},
    )
