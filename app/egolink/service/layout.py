"""Where a project's relations keep an entity, its members and the ends of an edge."""

from dataclasses import dataclass
from typing import Self

from egolink.datalog.program import Program
from egolink.errors import InputError
from egolink.pipeline.learning import target_of
from egolink.project.model import Project
from egolink.project.service_settings import ServiceSettings


@dataclass(frozen=True)
class Relation:
    name: str
    columns: tuple[str, ...]
    entity: int
    """The position of the column that holds the entity."""


@dataclass(frozen=True)
class Layout:
    """A project's `[service]` table, checked against its queries and rules."""

    project: Project
    settings: ServiceSettings
    program: Program
    members: Relation
    documented: Relation
    deduced: Relation
    marks: Relation | None
    catalogue: frozenset[str]
    """The relations that the catalogue queries build."""

    @classmethod
    def of(cls, project: Project) -> Self:
        settings, members, place = project.settings.service, project.settings.predictor.members, project.settings_file
        if not (settings and members and project.program and project.output):
            raise InputError(
                f"{place}: serving needs a [service] table, [rules] and predictor.members. See docs/service.md."
            )
        if project.supplied.get(members) != 2:
            raise InputError(f"{place}: predictor.members: to be served, a facts query must give it two columns.")
        catalogue = {
            name: arity for query in project.required_queries("catalogue") for name, arity in query.relations.items()
        }
        for name in settings.catalogue_ends:
            if catalogue.get(name) != 2:
                raise InputError(f"{place}: service.catalogue_ends: no catalogue query gives {name} two columns.")
        deduced = _relation(project, "rules.output", project.output, settings.ends)
        return cls(
            project,
            settings,
            project.program,
            _relation(project, "predictor.members", members, ()),
            _relation(project, "service.documented", settings.documented, settings.ends),
            deduced,
            _relation(project, "service.marks", settings.marks, deduced.columns) if settings.marks else None,
            frozenset(catalogue),
        )

    @property
    def entity_noun(self) -> str:
        return target_of(self.project).entity

    @property
    def member_noun(self) -> str:
        return self.project.settings.predictor.member

    @property
    def outputs(self) -> set[str]:
        """The relations that an answer or the model reads."""
        predictor = self.project.settings.predictor
        shown = {relation.name for relation in (self.documented, self.deduced, self.marks) if relation}
        return {*shown, *predictor.documented, *predictor.deduced}


def _relation(project: Project, key: str, name: str, needed: tuple[str, ...]) -> Relation:
    if name not in project.arities:
        raise InputError(f"{project.settings_file}: {key}: no query or rule builds the relation {name}.")
    entity, spec = target_of(project).entity, project.settings.relations.get(name)
    columns = spec.columns if spec else ()
    if missing := [column for column in (entity, *needed) if column not in columns]:
        raise InputError(f'{project.settings_file}: {key}: relations.{name}.columns must include "{missing[0]}".')
    return Relation(name, columns, columns.index(entity))
