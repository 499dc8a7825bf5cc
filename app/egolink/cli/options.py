"""The options that commands share, and how they become a project and its settings."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from egolink.project.model import Project
    from egolink.project.options import Options

Command = Callable[..., Any]


def _option(flags: str, description: str, metavar: str | None = None, **kind: Any) -> Callable[[Command], Command]:
    """An option with its variable. It has no default here, so that egolink.toml can supply one."""
    variable = "EGOLINK_" + flags.split()[-1].partition("/")[0].removeprefix("--").replace("-", "_").upper()
    return click.option(*flags.split(), help=description, metavar=metavar, envvar=variable, default=None, **kind)


def _switch(name: str, description: str) -> Callable[[Command], Command]:
    return _option(f"--{name}/--no-{name}", description)


PROJECT = [
    _option("-p --project", "A project's folder, or a shipped project's name.  [default: treatments]", "PROJECT")
]
OUT = [_option("--out", "The output folder.  [default: out]", "DIR")]
DATA = [_option("--data", "An RDF file, table, folder or https URL. Repeatable.", "[NAME=]FILE", multiple=True)]
ENDPOINT = [
    _option("--endpoint", "The SPARQL query URL.", "URL"),
    _option("--update-endpoint", "The SPARQL update URL. Without it, nothing is written to the endpoint.", "URL"),
    _option("--graph", "A source graph, or `default`. Repeatable.", "IRI", multiple=True),
    _option("--auth", "digest, basic or bearer.  [default: digest]", "SCHEME"),
    _option("--user", "The account that reads.", "NAME"),
    _option("--password-file", "Holds its password; or set EGOLINK_PASSWORD.", "FILE"),
    _option("--update-user", "The account that writes.  [default: the one that reads]", "NAME"),
    _option("--update-password-file", "Holds its password; or set EGOLINK_UPDATE_PASSWORD.", "FILE"),
    _option("--endpoint-token-file", "Holds the bearer token; or set EGOLINK_ENDPOINT_TOKEN.", "FILE"),
    _option("--update-token-file", "Holds the one for writing; or set EGOLINK_UPDATE_TOKEN.", "FILE"),
    _option("--ca-file", "A private certificate authority, in PEM.", "FILE"),
    _option("--client-cert", "A client certificate, in PEM.", "FILE"),
    _option("--client-key", "Its key.", "FILE"),
]
SOURCE = PROJECT + DATA + ENDPOINT
SEED = [_option("--seed", "Seeds the folds and the training.  [default: 0]", "N")]
ENGINE = [_option("--engine", "duckdb, or pydatalog as a cross-check.  [default: duckdb]", "NAME")]
PUBLISHING = [
    _switch("confirm-drop", "Publish although the source has lost many facts."),
    _switch("publish-proofs", "Publish each deduction's proof with it."),
]
PREDICTIONS = [_switch("publish-predictions", "Write the predictions to the endpoint too.")]
TRAINING = [
    _option("--model", "An embedding model, such as TransH. Repeatable in a study.", "NAME", multiple=True),
    _option("--sampler", "uniform or bernoulli. Repeatable in a study.", "NAME", multiple=True),
    _option("--epochs", "Training epochs.", "N"),
]
STUDY = [
    _option("--compare-rules", "A second rule file, whose deductions make a further graph.", "FILE"),
    _option("--cluster", "The address of a Ray cluster to train on.", "ADDRESS"),
]
CONTAINER = [_option("--image", "The worker's image, for --container.  [default: egolink:gpu]", "NAME")]
SERVER = [
    _option("--host", "The address to listen on.  [default: 127.0.0.1]", "ADDRESS"),
    _option("--port", "The port to listen on.  [default: 8000]", "N"),
]


def takes(*groups: Sequence[Callable[[Command], Command]]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed([option for group in groups for option in group]):
            command = option(command)
        return command

    return decorate


def resolve(given: dict[str, Any], *, like_last_run: bool = False) -> tuple["Project", "Options"]:
    from egolink.pipeline.choices import choose

    return choose(
        {name: value for name, value in given.items() if value not in (None, ())}, like_last_run=like_last_run
    )
