"""Opening the graph that a command reads: an endpoint, the user's files, or the project's demo."""

import importlib
import importlib.util
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from egolink import progress
from egolink.errors import InputError
from egolink.files import sha256_of
from egolink.graph.terms import Term, Triple, text_of
from egolink.graph.wording import Wording
from egolink.project.connection import connection
from egolink.project.model import Project
from egolink.project.options import DataArgument, Options
from egolink.store.base import Store
from egolink.store.embedded import EmbeddedStore
from egolink.store.extract import read_solutions
from egolink.store.layout import OWN_PREFIX
from egolink.store.settings import public_url

LOADED_GRAPH = "urn:egolink:source"
_ABOUT_DATASET = "SELECT ?property ?value WHERE { <urn:egolink:dataset> ?property ?value }"


@dataclass(frozen=True)
class Source:
    store: Store
    graphs: tuple[str, ...]
    description: str
    file_hashes: dict[str, str] = field(default_factory=dict)

    @property
    def is_endpoint(self) -> bool:
        return not isinstance(self.store, EmbeddedStore)

    @cached_property
    def _about(self) -> dict[str, str]:
        rows = self.store.select(_ABOUT_DATASET, self.graphs).rows
        return dict(sorted((text_of(name), text_of(value)) for name, value in rows if name and value))

    @property
    def synthetic(self) -> bool:
        return self._about.get("urn:egolink:synthetic") in ("true", "1")

    @property
    def modified(self) -> str | None:
        """The date that the data gives for itself."""
        return self._about.get("http://purl.org/dc/terms/modified")


def open_source(project: Project, options: Options) -> Source:
    if options.endpoint and options.data:
        raise InputError("Give --data or --endpoint, not both. `egolink load` puts files into an endpoint.")
    if options.endpoint:
        return open_endpoint(options.endpoint, options)
    if options.update_endpoint or options.graph:
        raise InputError("--update-endpoint and --graph need --endpoint, the URL that answers queries.")
    return open_files(project, options.data)


def open_endpoint(url: str, options: Options) -> Source:
    from egolink.store.endpoint import EndpointStore

    if not options.graph:
        raise InputError("--endpoint needs --graph: the IRI of each source graph, or `default`.")
    if own := [graph for graph in options.graph if graph.startswith(OWN_PREFIX)]:
        raise InputError(f"--graph {own[0]}: egolink publishes there, and never reads its own output as facts.")
    graphs = ", ".join(f"<{graph}>" for graph in options.graph)
    return Source(EndpointStore(connection(url, options)), options.graph, f"{graphs} at {public_url(url)}")


def open_files(project: Project, data: Sequence[str]) -> Source:
    """An embedded store that holds `data`, or the project's demo if there is none."""
    demo = project.settings.demo
    if not data and demo in project.files:
        data = [str(project.files[demo])]
    source = Source(store := EmbeddedStore(), (LOADED_GRAPH,), ", ".join(map(_shown, data)) or "the demo data")
    with progress.task("Loading data"), tempfile.TemporaryDirectory() as downloads:
        if data:
            _load_files(project, source, store, _expand(data, Path(downloads)))
        elif demo and demo.isidentifier() and importlib.util.find_spec(f"egolink.demo.{demo}"):
            store.insert(LOADED_GRAPH, importlib.import_module(f"egolink.demo.{demo}").generate())
        else:
            raise InputError(f"{project.settings_file}: `demo` names no data to run on. Give --data or --endpoint.")
    return source


def source_of(triples: Iterable[Triple]) -> Source:
    store = EmbeddedStore()
    store.insert(LOADED_GRAPH, triples)
    return Source(store, (LOADED_GRAPH,), "triples in memory")


def _shown(text: str) -> str:
    argument = DataArgument.parse(text)
    return public_url(argument.location) if argument.is_url else Path(argument.location).name


def _expand(data: Sequence[str], downloads: Path) -> list[tuple[str | None, Path]]:
    """Each file with its table's name, once folders are listed and URLs fetched."""
    files: list[tuple[str | None, Path]] = []
    for argument in map(DataArgument.parse, data):
        path = Path(argument.location).expanduser()
        if argument.is_url:
            from egolink.store.download import fetch

            files.append((argument.table, fetch(argument.location, Path(tempfile.mkdtemp(dir=downloads)))))
        elif path.is_dir():
            # Office programs leave "~$" lock files beside an open workbook.
            listed = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
            if not listed:
                raise InputError(f"{path}: the folder is empty.")
            files += _expand([str(DataArgument(table=argument.table, location=str(e))) for e in listed], downloads)
        elif path.exists():
            files.append((argument.table, path))
        else:
            raise InputError(f"{path}: no such file.")
    return files


def _load_files(project: Project, source: Source, store: EmbeddedStore, files: list[tuple[str | None, Path]]) -> None:
    from egolink.graph.tables.convert import is_table, tables_to_triples

    tables = [(name, path) for name, path in files if name or is_table(path)]
    for name, path in files:
        if (name, path) not in tables:
            store.load_file(path, LOADED_GRAPH)
    if tables:
        store.insert(LOADED_GRAPH, tables_to_triples(tables, project.tables, read_names(project, source)))
    for number, (_, path) in enumerate(files, 1):
        source.file_hashes[f"{path.name} ({number})" if path.name in source.file_hashes else path.name] = sha256_of(
            path
        )


def read_names(project: Project, source: Source) -> dict[Term, list[str]]:
    """Each entity's names, the one to display first: a name before a synonym, English or untagged before others."""
    ranked: dict[Term, list[tuple[bool, bool, str]]] = defaultdict(list)
    for query in project.queries("names"):
        variables, rows = read_solutions(source.store, query, source.graphs)
        for row in rows:
            found = dict(zip(variables, row, strict=True))
            known = ranked[entity] if (entity := found["entity"]) else []
            for variable in ("name", "synonym"):
                if name := found.get(variable):
                    language = name.rpartition('"')[2]
                    foreign = language.startswith("@") and not language.startswith("@en")
                    known.append((variable == "synonym", foreign, text_of(name)))
    return {entity: [text for *_, text in sorted(names)] for entity, names in ranked.items()}


def wording_of(project: Project, names: dict[Term, list[str]]) -> Wording:
    return Wording(project.settings.relations, {entity: known[0] for entity, known in names.items() if known})
