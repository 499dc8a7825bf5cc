import tomllib
from pathlib import Path

import pytest

from egolink.graph.tables.convert import tables_to_triples
from egolink.graph.tables.settings import TableSpec

TREATMENTS = Path(__file__).parents[2] / "queries" / "treatments"


@pytest.fixture(scope="session")
def specs():
    declared = tomllib.loads((TREATMENTS / "tables.toml").read_text(encoding="utf-8"))
    return {name: TableSpec.model_validate(spec) for name, spec in declared.items()}


@pytest.fixture(scope="session")
def samples():
    return TREATMENTS / "samples"


@pytest.fixture
def convert(tmp_path, specs):
    """The triples of files, or of texts saved as CSV. Those given by keyword go by that table name."""

    def as_file(number, content):
        if isinstance(content, Path):
            return content
        path = tmp_path / f"file{number}.csv"
        path.write_bytes(content.encode())
        return path

    def run(*unnamed, known=None, tables=specs, **named):
        given = [*((None, content) for content in unnamed), *named.items()]
        files = [(name, as_file(number, content)) for number, (name, content) in enumerate(given)]
        return set(tables_to_triples(files, tables, known or {}))

    return run
