"""`[target]` in egolink.toml, for the task `regress`."""

from typing import Literal

from pydantic import Field

from egolink.graph.wording import Section


class NumericTarget(Section):
    task: Literal["regress"]
    structures: str | None = None
    """The relation that gives each entity its SMILES."""
    aliases: str | None = None
    """The relation that maps the subjects of the labels query to entities."""
    chosen: str | None = None
    """The relation that lists the targets to use, if it has any facts."""
    folds: int = Field(5, ge=2, le=20)
    trees: int = Field(100, ge=10, le=2000)
