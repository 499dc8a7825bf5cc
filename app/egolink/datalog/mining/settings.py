"""`[mining]` in egolink.toml."""

from typing import Self

from pydantic import Field, model_validator

from egolink.datalog.mining.modes import Mode
from egolink.graph.wording import Section


class Mining(Section):
    about: str
    """The type of the entities that patterns describe."""
    examples: str | None = Field(None, pattern=r"^[a-z][A-Za-z0-9_]*$")
    """The relation that lists the entities to mine over."""
    min_cover: float = Field(0.05, gt=0, le=1)
    max_patterns: int = Field(1024, ge=1, le=100_000)
    max_length: int = Field(4, ge=1, le=8)
    modes: dict[str, str] = Field(min_length=1, max_length=200)
    """Each declaration, with what it says of its input."""

    @property
    def declared(self) -> list[Mode]:
        return sorted(Mode.parse(declaration, says) for declaration, says in self.modes.items())

    @model_validator(mode="after")
    def _modes_fit_together(self) -> Self:
        first: dict[str, Mode] = {}
        for mode in self.declared:
            if len((other := first.setdefault(mode.relation, mode)).signs) != len(mode.signs):
                raise ValueError(f"{other} and {mode} differ in their number of arguments")
        if not any(mode.types[mode.input] == self.about for mode in self.declared):
            raise ValueError(f"no mode has the input +{self.about}. Set `about` to the type that the targets describe")
        return self
