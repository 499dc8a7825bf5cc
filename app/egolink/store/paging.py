"""Reading every solution from a server that may cut its answers short without saying so.

No way of paging proves that it is complete. Only this does: the distinct rows received equal the server's count,
and the count is the same afterwards.
"""

import hashlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from egolink import progress
from egolink.errors import EgolinkError, InputError
from egolink.graph.terms import XSD, Term
from egolink.store.results import VIRTUOSO_BLANK, Cell, RawRow, blank_term, iri_term, to_terms
from egolink.store.sparql import Selection
from egolink.store.transport import RequestRefusedError

logger = logging.getLogger(__name__)

MAX_ROWS = 50_000_000
PAGE_ROWS = 50_000
PACK_ABOVE_ROWS = 10_000
PAUSES_AFTER_CHANGE = (1.0, 5.0)

# Virtuoso's GROUP_CONCAT takes time quadratic in the size of a group.
_ROWS_PER_PACK = 1_000
_FLOATING = {f"{XSD}double", f"{XSD}float"}

Row = tuple[Term | None, ...]
Ask = Callable[[str, Sequence[str]], list[RawRow]]
"""Sends one SELECT, and gives those variables of whatever rows come back."""


class _MiscountError(EgolinkError):
    def __init__(self, expected: int, received: int) -> None:
        super().__init__(
            f"the endpoint counted {expected:,} rows and sent {received:,}, so the read was abandoned. "
            "Raise or remove its row cap (ResultSetMaxRows on Virtuoso), or simplify the query."
        )


def read_completely(selection: Selection, ask: Ask, is_virtuoso: Callable[[], bool]) -> list[Row]:
    """`is_virtuoso` is called only once the server has answered."""
    reading = _Reading(selection, ask, is_virtuoso)
    counts = [reading.count()]
    for pause in (*PAUSES_AFTER_CHANGE, None):
        rows = reading.rows_unless_changed(counts[-1])
        if rows is not None:
            return rows
        if pause is not None:
            logger.info("The data changed while it was read. Trying again in %g s.", pause)
            time.sleep(pause)
        counts.append(reading.count())
    raise EgolinkError(
        f"the data kept changing while it was read ({', then '.join(f'{count:,}' for count in counts)} rows). "
        "Run again when nothing is writing to the source graphs."
    )


@dataclass
class _Reading:
    selection: Selection
    ask: Ask
    is_virtuoso: Callable[[], bool]
    requests: int = 0

    def count(self) -> int:
        selection = self.selection
        query = f"{selection.prologue}SELECT (COUNT(*) AS ?egolink_count) WHERE {{ {selection.subquery} }}"
        total = sum(_number(count) for (count,) in self.ask(query, ["egolink_count"]))
        if total > MAX_ROWS:
            raise InputError(
                f"the query has {total:,} rows, and egolink reads at most {MAX_ROWS:,}. "
                "Look for patterns that share no variable, which multiply the rows."
            )
        return total

    def rows_unless_changed(self, expected: int) -> list[Row] | None:
        self.requests = 0
        try:
            rows = self._rows(expected)
        except _MiscountError:
            if self.count() == expected:
                raise
            return None
        return rows if self.requests == 1 or self.count() == expected else None

    def _rows(self, expected: int) -> list[Row]:
        if expected > PACK_ABOVE_ROWS:
            try:
                return self._packed(expected)
            except (_MiscountError, RequestRefusedError) as failure:
                if isinstance(failure, _MiscountError) and self.count() != expected:
                    raise
                logger.debug("Reading in pages, because packing failed: %s", failure)
        return self._paged(self.selection, expected)

    def _pages(self, fetch: Callable[[str], list[RawRow]], limit: int) -> Iterator[list[RawRow]]:
        """Each page starts where the last one ended, so the server's cap need not be known."""
        offset = 0
        while True:
            self.requests += 1
            page = fetch(f"LIMIT {limit} OFFSET {offset}" if offset else f"LIMIT {limit}")
            if not page:
                return
            yield page
            offset += len(page)

    def _packed(self, expected: int) -> list[Row]:
        """Have the server join rows into long strings, so that it evaluates the query once and not once a page."""
        variables = self.selection.variables
        # A pack holds only text, which is enough for an IRI, and for a blank node where STR gives its label.
        test = "!isLiteral" if self.is_virtuoso() else "isIRI"
        # Not BOUND, which Virtuoso takes to be true of any variable of a subquery.
        packable = " && ".join(f"{test}(COALESCE(?{name}, <urn:egolink:unbound>))" for name in variables)
        cells = ", ".join(f'COALESCE(STR(?{name}), ""), "|"' for name in variables)
        digits = max(1, math.ceil(math.log(expected / _ROWS_PER_PACK, 16)))
        query = (
            f"{self.selection.prologue}SELECT (COUNT(*) AS ?egolink_count) "
            f'(GROUP_CONCAT(?egolink_row; SEPARATOR="") AS ?egolink_pack) WHERE {{ {{ {self.selection.subquery} }} '
            f'BIND (IF({packable}, CONCAT({cells}), "") AS ?egolink_row) '
            f"BIND (SUBSTR(MD5(?egolink_row), 1, {digits}) AS ?egolink_key) }} GROUP BY ?egolink_key"
        )
        rows: set[Row] = set()
        term = _PackedTerms().__getitem__
        covered = others = 0
        for page in self._pages(
            lambda window: self.ask(f"{query} {window}", ["egolink_count", "egolink_pack"]), 16**digits
        ):
            for count, pack in page:
                texts = pack[1].split("|")[:-1] if pack else []
                if len(texts) % len(variables):
                    raise _MiscountError(expected, len(rows))
                rows.update(zip(*[map(term, texts)] * len(variables), strict=True))
                covered += _number(count)
                others += _number(count) - len(texts) // len(variables)
            if covered >= expected:
                break
        if others < 0 or len(rows) + others != expected:
            raise _MiscountError(expected, len(rows))
        rest = replace(self.selection, pattern=f"{{ {self.selection.pattern} FILTER (!({packable})) }}")
        other_rows = self._paged(rest if rows else self.selection, others) if others else []
        if not rows.isdisjoint(other_rows):
            raise _MiscountError(expected, len(rows.union(other_rows)))
        return [*rows, *other_rows]

    def _paged(self, selection: Selection, expected: int) -> list[Row]:
        try:
            return self._read(selection, expected, in_order=False)
        except _MiscountError:
            # Sorting for every page is slow, so it waits until unsorted pages have overlapped.
            return self._read(selection, expected, in_order=True)

    def _read(self, selection: Selection, expected: int, *, in_order: bool) -> list[Row]:
        rows: set[RawRow] = set()
        pages = 0
        with progress.task(f"Reading {expected:,} rows", expected) as advance:
            for page in self._exact_pages(selection, in_order):
                before = len(rows)
                rows.update(page)
                pages += 1
                advance(len(page))
                # A repeated row means that the order shifted, or that the server ignores OFFSET.
                if len(rows) >= expected or len(rows) < before + len(page):
                    break
        if _numbers_blank_nodes_afresh(rows):
            rows = _with_own_blank_nodes(rows, selection, pages)
        if len(rows) != expected:
            raise _MiscountError(expected, len(rows))
        return list(to_terms(rows))

    def _exact_pages(self, selection: Selection, in_order: bool) -> Iterator[list[RawRow]]:
        """Virtuoso 7.2.5 sends six digits of a double, so a column found to hold one is fetched as text too."""
        width = len(selection.variables)
        exact: list[int] = []

        def fetch(window: str) -> list[RawRow]:
            texts = {f"egolink_text_{column}": selection.variables[column] for column in exact}
            columns = selection.projection + "".join(f" (STR(?{name}) AS ?{alias})" for alias, name in texts.items())
            if in_order:
                # In a subquery, because Virtuoso sorts at most 10,000 rows together with a LIMIT.
                body = f"SELECT {columns} WHERE {{ {selection.subquery} ORDER BY {selection.projection} }}"
            else:
                body = f"SELECT DISTINCT {columns} WHERE {selection.pattern}"
            page = self.ask(f"{selection.prologue}{body} {window}", [*selection.variables, *texts])
            if rounded := [at for at in range(width) if at not in exact and any(_is_floating(row[at]) for row in page)]:
                exact.extend(rounded)
                return fetch(window)
            return [_with_exact_text(row, width, exact) for row in page] if exact else page

        return self._pages(fetch, PAGE_ROWS)


class _PackedTerms(dict[str, Term | None]):
    """Checks and spells each node once, so that its rows share one string."""

    def __missing__(self, text: str) -> Term | None:
        term = self[text] = (blank_term if text.startswith(VIRTUOSO_BLANK) else iri_term)(text) if text else None
        return term


def _number(cell: Cell | None) -> int:
    return int(cell[1]) if cell else 0


def _is_floating(cell: Cell | None) -> bool:
    return cell is not None and cell[2] in _FLOATING


def _with_exact_text(row: RawRow, width: int, exact: Sequence[int]) -> RawRow:
    cells = list(row[:width])
    for column, text in zip(exact, row[width:], strict=True):
        if (cell := cells[column]) and text and _is_floating(cell):
            cells[column] = (cell[0], text[1], cell[2], None)
    return tuple(cells)


def _numbers_blank_nodes_afresh(rows: set[RawRow]) -> bool:
    """Some servers, such as Fuseki, call the first blank node of every answer b0, whichever node it is."""
    return any(("bnode", "b0", None, None) in row for row in rows)


def _with_own_blank_nodes(rows: set[RawRow], selection: Selection, pages: int) -> set[RawRow]:
    problem = "the endpoint labels blank nodes anew in each answer"
    if pages > 1:
        raise EgolinkError(f"{problem}, so those on different pages cannot be matched. Give these nodes IRIs.")
    logger.warning("Blank nodes from different queries will not match, because %s.", problem)
    scope = hashlib.sha256(selection.text.encode()).hexdigest()[:16]
    return {
        tuple(("bnode", scope + cell[1], None, None) if cell and cell[0] == "bnode" else cell for cell in row)
        for row in rows
    }
