"""Many measurements in one literal, because a triple for each cell of a wide table would swamp a store.

`"measurements/1|urn:feature:|a b c|0.5 nan 2"` holds the format's version, a namespace, the names and the values.
It is plain text, so no store rounds it, and it names its own columns, so files with different ones can be merged.
"""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from egolink.graph.terms import Term

MISSING = "nan"
MARK = '"measurements/'
_START = f"{MARK}1|"


def pack(namespace: str, names: Sequence[str], rows: Iterable[Iterable[str]]) -> list[Term]:
    """A literal for each row of numbers. A name is minted in the namespace unless it is an `<IRI>`."""
    head = f"{_START}{namespace}|{' '.join(names)}|"
    return [f'{head}{" ".join(row)}"' for row in rows]


def short_name(name: str) -> str:
    return quote(name, safe="")


def split(packed: Term) -> tuple[str, list[str]]:
    """The part that names the columns, and the values. Raises ValueError with the cause."""
    if not packed.startswith(_START):
        raise ValueError("was packed by another version of egolink. Load its table again")
    head, _, values = packed[len(_START) : packed.rindex('"')].rpartition("|")
    return head, values.split(" ")


def columns_of(head: str) -> list[Term]:
    namespace, _, names = head.partition("|")
    return [name if name.startswith("<") else f"<{namespace}{name}>" for name in names.split(" ")]
