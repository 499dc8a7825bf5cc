"""The `egolink` command."""

import gc
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from egolink.cli import options as shared
from egolink.cli.options import resolve, takes
from egolink.errors import EgolinkError, InputError

_EXTRAS = {"gensim": "rdf2vec", "ray": "cluster", "rdkit": "chemistry", "torch_geometric": "gnn"}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="egolink")
def egolink() -> None:
    """Deduce facts over a knowledge graph, predict links, and test whether either is any good.

    With neither --data nor --endpoint, a command uses the project's synthetic demo data. An option such as
    --update-endpoint can also be set as EGOLINK_UPDATE_ENDPOINT, or as update_endpoint in egolink.toml.
    """
    from egolink import progress

    progress.show()


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


@egolink.command()
@takes(shared.SOURCE, shared.OUT, shared.SEED, shared.ENGINE, shared.PUBLISHING, shared.PREDICTIONS, shared.TRAINING)
def run(**given: Any) -> None:
    """Do the whole job: deduce, then train."""
    from egolink.pipeline import stages

    _say(stages.run(*resolve(given)))


@egolink.command()
@click.option("--dry-run", is_flag=True, help="Show what would be added and withdrawn, and write nothing.")
@takes(shared.SOURCE, shared.OUT, shared.SEED, shared.ENGINE, shared.PUBLISHING)
def deduce(dry_run: bool, **given: Any) -> None:
    """Extract facts, apply the rules, and publish what they add."""
    from egolink.pipeline import preview, stages

    _say((preview.dry_run if dry_run else stages.deduce)(*resolve(given)))


@egolink.command()
@click.option("--container", is_flag=True, help="Train in a Docker container, with a GPU.")
@takes(shared.SOURCE, shared.OUT, shared.SEED, shared.PUBLISHING, shared.PREDICTIONS, shared.TRAINING, shared.CONTAINER)
def train(container: bool, **given: Any) -> None:
    """Train on the updated store, evaluate, and predict."""
    if container:
        from egolink.cli.worker import train_in_container

        sys.exit(train_in_container(*resolve(given)))
    from egolink.pipeline import stages

    _say(stages.train(*resolve(given)))


@egolink.command()
@takes(shared.SOURCE, shared.OUT, shared.SEED, shared.TRAINING, shared.STUDY)
def study(**given: Any) -> None:
    """Compare graphs, embedding models and samplers, fold by fold."""
    from egolink.pipeline import stages

    _say(stages.study(*resolve(given)))


@egolink.command()
@click.option("--saved-model", type=Path, metavar="DIR", help="The model's folder.  [default: OUT/model]")
@takes(shared.SOURCE, shared.OUT, shared.PREDICTIONS)
def predict(saved_model: Path | None, **given: Any) -> None:
    """Score the entities that have no known value with a saved model, without training."""
    from egolink.pipeline import stages

    _say(stages.predict(*resolve(given, like_last_run=True), saved_model))


@egolink.command()
@click.argument("about", nargs=-1, metavar="[NAME]...")
@click.option("--json", "as_data", is_flag=True, help="Print them as JSON.")
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="The most to print.  [default: 10]")
@takes(shared.SOURCE, shared.OUT)
def explain(about: tuple[str, ...], as_data: bool, limit: int, **given: Any) -> None:
    """Prove the deduced facts that mention every NAME, or explain a ranked candidate with a subgraph.

    A NAME is a display name, a local name or an IRI.
    """
    from egolink.pipeline import explanation
    from egolink.pipeline.stages import SYNTHETIC_NOTICE

    texts, json_texts, summary, synthetic = explanation.explain(*resolve(given, like_last_run=True), about, limit)
    _say(["[" + ",\n".join(json_texts) + "]"] if as_data else (f"{text}\n" for text in texts))
    click.echo(f"{summary} {SYNTHETIC_NOTICE}" if synthetic else summary, err=True)


@egolink.command()
@click.argument("folder", type=Path, metavar="DIR")
@takes(shared.PROJECT)
def init(folder: Path, project: str | None) -> None:
    """Copy a project to DIR, to edit it there."""
    from egolink.project import folders

    folders.copy(project or folders.DEFAULT_PROJECT, folder)
    _say([f"Copied the project to {folder}. After an edit, run: egolink check -p {folder}"])


@egolink.command()
@takes(shared.SOURCE, shared.ENGINE)
def check(**given: Any) -> None:
    """Check queries, rules and test cases; with --endpoint or --data, also what the source allows and holds."""
    from egolink.pipeline import checking

    project, options = resolve(given)
    if project.settings.service:
        from egolink.service.layout import Layout

        Layout.of(project)
    failures = 0
    for topic, ok, text in checking.check(project, options):
        _say([f"{click.style('ok  ', fg='green') if ok else click.style('FAIL', fg='red')} {topic}: {text}"])
        failures += not ok
    if failures:
        raise InputError(f"{failures} of the checks failed.")


@egolink.command()
@click.option("--replace", is_flag=True, help="Make the files the graph's whole content, where otherwise they add.")
@takes(shared.SOURCE, shared.OUT)
def load(replace: bool, **given: Any) -> None:
    """Load files into an endpoint's graph; with no endpoint, convert them to one RDF file."""
    from egolink.pipeline import administration

    _say(administration.load(*resolve(given | {"two_sources": True}), replace=replace))


@egolink.command()
@takes(shared.PROJECT, shared.ENDPOINT)
def unpublish(**given: Any) -> None:
    """Remove everything that the project published in the endpoint."""
    from egolink.pipeline import administration

    _say(administration.unpublish(*resolve(given)))


@egolink.command()
@takes(shared.SOURCE, shared.OUT, shared.SERVER)
def serve(**given: Any) -> None:
    """Serve the page and the HTTP API. The token is EGOLINK_TOKEN, or is made at start."""
    from egolink.service import server

    server.serve(*resolve(given, like_last_run=True))


def main() -> None:
    # `docker stop` then releases the writer lock and removes unfinished files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and triples make millions of lasting objects, which the default of 700 scans again and again.
    gc.set_threshold(100_000)
    try:
        egolink()
    except EgolinkError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(error.exit_status)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        click.echo(
            f"error: this needs {error.name}. In the clone, run: pip install '.[{_EXTRAS[error.name]}]'", err=True
        )
        sys.exit(1)
    except OSError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(1)
