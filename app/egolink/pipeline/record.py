"""run.json: what a run read, how it was set, and how long each stage took."""

import hashlib
import platform
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from egolink.files import read_versioned_json, sha256_of
from egolink.graph.dictionary import Dictionary, Facts
from egolink.pipeline.source import Source
from egolink.project.model import Project
from egolink.project.options import DataArgument, Options
from egolink.store.settings import public_url

RUN_FILE = "run.json"
FORMAT_VERSION = 1

_PACKAGES = ("egolink", "duckdb", "pyoxigraph", "numpy", "scikit-learn", "torch", "pykeen")
_RECORDED_OPTIONS = {"graph", "seed", "engine", "model", "sampler", "epochs", "publish_proofs", "publish_predictions"}


class Stopwatch:
    """Names a run and times its stages."""

    def __init__(self) -> None:
        self.run = str(uuid.uuid4())
        self.started = datetime.now(UTC).isoformat(timespec="seconds")
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 3)


def facts_hash(facts: Facts, terms: Dictionary) -> str:
    """The same for the same facts, whichever store gave them."""
    digest = hashlib.sha256()
    for relation, rows in sorted(facts.items()):
        ordered, positions = terms.ranks(terms.sort_rows(rows))
        digest.update("\n".join([relation, *ordered]).encode())
        digest.update(positions.astype("<i4").tobytes())
    return digest.hexdigest()


def file_hashes(project: Project) -> dict[str, dict[str, str]]:
    return {
        "queries": {query.path.name: sha256_of(query.path) for query in project.all_queries},
        "rules": {path.name: sha256_of(path) for path in (project.program.files if project.program else ())},
    }


def describe_run(project: Project, options: Options, source: Source, stopwatch: Stopwatch) -> dict[str, Any]:
    """Only the options listed here are recorded, so a credential cannot slip in with a new one."""
    data = [DataArgument.parse(text).relative_to(Path()) for text in options.data]
    return {
        "format_version": FORMAT_VERSION,
        "run": stopwatch.run,
        "started": stopwatch.started,
        "project": project.reference,
        "source": source.description,
        "synthetic": source.synthetic,
        "options": options.model_dump(mode="json", include=_RECORDED_OPTIONS)
        | {
            "data": [
                str(DataArgument(table=item.table, location=public_url(item.location)) if item.is_url else item)
                for item in data
            ],
            "endpoint": options.endpoint and public_url(options.endpoint),
        },
        "settings": project.settings.model_dump(mode="json", exclude=set(Options.model_fields)),
        "versions": {"python": platform.python_version()} | {package: version(package) for package in _PACKAGES},
        "seconds": stopwatch.seconds,
    }


def read_run(folder: Path) -> dict[str, Any]:
    return read_versioned_json(folder / RUN_FILE, FORMAT_VERSION)


def recorded_source(run: Mapping[str, Any]) -> dict[str, Any]:
    """The options that would read again what a run read."""
    return {name: run["options"][name] for name in ("data", "endpoint", "graph") if run["options"][name]}
