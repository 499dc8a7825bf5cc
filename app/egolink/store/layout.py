"""The names of the graphs that egolink writes. They are fixed, so that an administrator can grant rights on them."""

from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

Kind = Literal["deductions", "predictions"]
KINDS: tuple[Kind, ...] = get_args(Kind)

OWN_PREFIX = "urn:egolink:project:"
VOCABULARY = "urn:egolink:publication:"


def _graph(project: str, name: str) -> str:
    return f"{OWN_PREFIX}{quote(project, safe='')}:{name}"


@dataclass(frozen=True)
class Layout:
    project: str
    kind: Kind

    @property
    def index(self) -> str:
        """Holds the pointer, which has this same IRI as its subject, and the record of the publication."""
        return _graph(self.project, self.kind)

    @property
    def slots(self) -> tuple[str, str]:
        return f"{self.index}:a", f"{self.index}:b"


def lock_graph(project: str) -> str:
    return _graph(project, "lock")


def project_graphs(project: str) -> list[str]:
    """Every graph that a project's runs write to."""
    layouts = [Layout(project, kind) for kind in KINDS]
    return [*(graph for layout in layouts for graph in (layout.index, *layout.slots)), lock_graph(project)]
