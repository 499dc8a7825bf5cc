"""Reading RDF files, gzipped or not. The graph names of N-Quads, TriG and JSON-LD are dropped."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import pyoxigraph as ox

from egolink.errors import InputError
from egolink.graph.terms import Triple

MAX_FILE_BYTES = 4 * 1024**3
"""For one file, after unpacking."""

FORMATS = {
    ".ttl": ox.RdfFormat.TURTLE,
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".rdf": ox.RdfFormat.RDF_XML,
    ".owl": ox.RdfFormat.RDF_XML,
    ".xml": ox.RdfFormat.RDF_XML,
    ".nq": ox.RdfFormat.N_QUADS,
    ".trig": ox.RdfFormat.TRIG,
    ".jsonld": ox.RdfFormat.JSON_LD,
}
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_PROLOGUE_BYTES = 1024**2
_MULTIPLYING_ENTITY = re.compile(rb"<!ENTITY(?:[^<>&]*+&(?!amp;|#)){2}")


def is_rdf_file(path: Path) -> bool:
    return _suffix(path) in FORMATS


def read_rdf(path: Path) -> Iterator[Triple]:
    """Blank nodes are labelled by the file's content and their order in it: the same each time, and its own."""
    labels: dict[ox.BlankNode, str] = {}
    prefix = ""

    def spell(node: object) -> str:
        nonlocal prefix
        if isinstance(node, ox.BlankNode):
            prefix = prefix or _digest(path)
            return labels.setdefault(node, f"_:f{prefix}n{len(labels)}")
        if isinstance(node, ox.Triple):
            raise InputError(f"{path} holds the triple term << {node} >>. Describe that statement with a plain node.")
        return str(node)

    for quad in _parse(path):
        yield spell(quad.subject), str(quad.predicate), spell(quad.object)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is larger than {MAX_FILE_BYTES / 1024**3:g} GiB unpacked. Load it into a server and use --endpoint."
    )


class _Metered:
    """Stops at the size limit, and knows the line that it has reached, which the RDF/XML parser does not."""

    def __init__(self, path: Path, file: io.BufferedIOBase, *, by_line: bool) -> None:
        self._path = path
        self._read = file.readline if by_line else file.read
        self._bytes = 0
        self._newlines = 0
        self.line = 1

    def read(self, size: int) -> bytes:
        chunk = self._read(size)
        if not self._bytes:
            chunk = chunk.removeprefix(_BYTE_ORDER_MARK)
        self._bytes += len(chunk)
        if self._bytes > MAX_FILE_BYTES:
            raise _too_large(self._path)
        self.line = self._newlines + 1
        self._newlines += chunk.count(b"\n")
        return chunk


def _refuse_multiplying_entities(path: Path, file: io.BufferedIOBase) -> None:
    """The parser expands entities as it meets them, so a few lines can fill the memory."""
    if _MULTIPLYING_ENTITY.search(file.read(_PROLOGUE_BYTES)):
        raise InputError(f"{path} declares an XML entity that is made of several others. Write its text out.")
    file.seek(0)


def _parse(path: Path) -> Iterator[ox.Quad]:
    if not is_rdf_file(path):
        raise InputError(f"{path}: the name of an RDF file ends in {', '.join(FORMATS)}, with or without .gz.")
    syntax = FORMATS[_suffix(path)]
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if syntax == ox.RdfFormat.RDF_XML:
                _refuse_multiplying_entities(path, file)
            source = _Metered(path, file, by_line=syntax in (ox.RdfFormat.RDF_XML, ox.RdfFormat.JSON_LD))
            yield from ox.parse(cast(IO[bytes], source), syntax)
    except (SyntaxError, MemoryError) as error:  # The parser raises MemoryError for one term of many megabytes.
        cause = re.sub(r"^Parser error (at|between) [^:]*: ", "", str(error.args[0]))[:200].rstrip(".")
        line = getattr(error, "lineno", None) or source.line
        raise InputError(f"{path}:{line}: not valid {syntax.name}: {cause}.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
