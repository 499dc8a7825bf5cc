"""A project, loaded and checked as a whole before any store is touched."""

import logging
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from egolink.datalog.checks import check_supplied
from egolink.datalog.parser import load_program
from egolink.datalog.program import Program
from egolink.errors import InputError
from egolink.project import folders
from egolink.project.options import Options, checked
from egolink.project.settings import CommonSettings, read_settings
from egolink.store.insert import check_insert
from egolink.store.queries import QueryFile

if TYPE_CHECKING:
    from egolink.graph.tables.settings import TableSpec

logger = logging.getLogger(__name__)

TaskSettings = TypeVar("TaskSettings", bound=CommonSettings)


@dataclass(frozen=True)
class Project:
    folder: Path
    files: dict[str, Path]
    settings: CommonSettings
    all_queries: list[QueryFile]
    program: Program | None

    @classmethod
    def load(cls, project: str | Path = folders.DEFAULT_PROJECT) -> Self:
        """`project` is a folder, or the name of a shipped project."""
        lineage = folders.lineage(folders.find(project))
        folder, files = lineage[-1], folders.files_of(lineage)
        merged: dict[str, Any] = {}
        for ancestor in lineage:
            folders.inherit(merged, folders.read_toml(ancestor / folders.SETTINGS_FILE))
        settings = read_settings(merged, str(folder / folders.SETTINGS_FILE))
        queries = [QueryFile.load(path) for path in files.values() if path.suffix.lower() == ".rq"]
        rule_file = settings.rules and files.get(settings.rules.file, folder / settings.rules.file)
        loaded = cls(folder, files, settings, queries, load_program(rule_file) if rule_file else None)
        loaded.check()
        return loaded

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def reference(self) -> str:
        """What to pass to `load` to get this project again, from any working directory."""
        folder = self.folder.resolve()
        return self.name if folder.parent == folders.SHIPPED.resolve() else str(folder)

    @property
    def settings_file(self) -> Path:
        return self.folder / folders.SETTINGS_FILE

    @property
    def output(self) -> str | None:
        """The relation that holds what the rules added."""
        return self.settings.rules.output if self.settings.rules else None

    def settings_as(self, kind: type[TaskSettings]) -> TaskSettings:
        if not isinstance(self.settings, kind):
            raise InputError(f"{self.settings_file}: target.task: this command cannot {self.settings.target.task}.")
        return self.settings

    def options(self, *, two_sources: bool = False, **chosen: Any) -> Options:
        """The options of egolink.toml, overridden by those `chosen`."""
        return self.settings.relative_to(self.folder).overridden_by(chosen, two_sources=two_sources)

    def queries(self, role: str) -> list[QueryFile]:
        return [query for query in self.all_queries if query.role == role]

    def required_queries(self, role: str) -> list[QueryFile]:
        if not self.queries(role):
            raise InputError(f"{self.folder}: no .rq file has `#+ role: {role}`, and this command needs one.")
        return self.queries(role)

    @cached_property
    def supplied(self) -> dict[str, int]:
        """The arity of each relation that the queries build."""
        first: dict[str, QueryFile] = {}
        for query in self.queries("facts") + self.queries("catalogue"):
            for relation, arity in query.relations.items():
                other = first.setdefault(relation, query)
                if other.relations[relation] != arity:
                    raise InputError(
                        f"{query.path}: gives {relation} {arity} columns, "
                        f"but {other.path.name} gives it {other.relations[relation]}."
                    )
        return {relation: query.relations[relation] for relation, query in first.items() if query.role == "facts"}

    @cached_property
    def arities(self) -> dict[str, int]:
        return self.supplied | (self.program.defined if self.program else {})

    @cached_property
    def tables(self) -> dict[str, "TableSpec"]:
        from egolink.graph.tables.settings import TableSpec

        path = self.files.get(folders.TABLES_FILE)
        return checked(dict[str, TableSpec], folders.read_toml(path) if path else {}, str(path))

    def check(self) -> None:
        """Every relation that a rule, a setting or an insert file names must exist, with the right arity."""
        if self.program:
            check_supplied(self.program, self.supplied)
        for key, named in ({"rules.output": (self.output,)} | self.settings.relations_read()).items():
            for relation in filter(None, named):
                self._check_relation(relation, None, f"{self.settings_file}: {key}")
        undescribed = self.arities.keys() - self.settings.relations.keys()
        for relation, spec in self.settings.relations.items():
            place = f"{self.settings_file}: relations.{relation}"
            # Settings for a relation that only another rule file defines are harmless; a lost guard is not.
            if relation in self.arities or spec.single_valued:
                self._check_relation(relation, len(spec.columns) or None, place)
            elif close := get_close_matches(relation, undescribed, n=1, cutoff=0.85):
                logger.warning("%s has no effect, as nothing builds that relation. Did you mean %s?", place, close[0])
        for query in self.queries("insert"):
            self._check_relation(str(query.header.relation), check_insert(query), str(query.path))
        for query in self.queries("labels"):
            if not {"subject", "value"} <= set(query.variables):
                raise InputError(f"{query.path}: a labels query must select ?subject and ?value.")
        for query in self.queries("names"):
            if not {"entity", "name"} <= set(query.variables):
                raise InputError(f"{query.path}: a names query must select ?entity and ?name.")

    def _check_relation(self, relation: str, arity: int | None, place: str) -> None:
        if relation not in self.arities:
            close = get_close_matches(relation, self.arities, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"{place}: no query or rule builds the relation {relation}.{hint}")
        if arity not in (None, self.arities[relation]):
            raise InputError(f"{place}: names {arity} columns, but {relation} has {self.arities[relation]}.")
