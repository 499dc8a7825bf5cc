"""The control for deduction: as many added links, of the same kinds, in random places."""

import numpy as np
from numpy.typing import NDArray

from egolink.graph.dictionary import Ids, Rows
from egolink.graph.rows import contains, difference, distinct, union
from egolink.predict.knowledge import Knowledge

_REDRAWS = 100


def random_graph(basic: Knowledge, enriched: Knowledge, subjects: Ids, seed: int) -> Knowledge:
    """Hand each deduced fact and triple of a subject to a random subject.

    A triple added between two other nodes of the basic graph gets random ends from those that its predicate joins.
    Triples that describe a new node are kept.
    """
    random, terms = np.random.default_rng(seed), enriched.terms
    pool = terms.sort_rows(subjects[:, None])[:, 0]
    deduced = {}
    for relation, unsorted in sorted(enriched.deduced.items()):
        rows = terms.sort_rows(unsorted)
        deduced[relation] = _redraw(rows, np.isin(rows, pool), pool, rows[:0], random)

    added = terms.sort_rows(difference(enriched.triples, basic.triples))
    of_subject = np.isin(added, pool)
    between_old = np.isin(added[:, ::2], basic.triples).all(axis=1) & ~of_subject.any(axis=1)
    parts = [basic.triples, _redraw(added[~between_old], of_subject[~between_old], pool, basic.triples, random)]
    for predicate in dict.fromkeys(added[between_old, 1].tolist()):
        rows = added[between_old & (added[:, 1] == predicate)]
        ends = terms.encode(terms.ranks(enriched.triples[enriched.triples[:, 1] == predicate][:, ::2].ravel())[0])
        parts.append(_redraw(rows, np.tile([True, False, True], (len(rows), 1)), ends, basic.triples, random))
    return Knowledge(terms, union(*parts), basic.documented, deduced)


def _redraw(rows: Rows, free: NDArray[np.bool_], pool: Ids, taken: Rows, random: np.random.Generator) -> Rows:
    """Fill the free cells from `pool`, again and again for rows that repeat another or one that is `taken`."""
    drawn, pending = rows.copy(), np.flatnonzero(free.any(axis=1))
    settled = np.concatenate([taken, rows[~free.any(axis=1)]])
    for _ in range(_REDRAWS):
        if not len(pending):
            break
        tried = np.where(free[pending], random.choice(pool, (len(pending), rows.shape[1])), rows[pending])
        drawn[pending] = tried
        order = np.lexsort(tried.T)
        clashes = contains(settled[np.isin(settled[:, 0], tried[:, 0]) & np.isin(settled[:, -1], tried[:, -1])], tried)
        clashes[order[1:]] |= (tried[order[1:]] == tried[order[:-1]]).all(axis=1)
        settled, pending = np.concatenate([settled, tried[~clashes]]), pending[clashes]
    # Only a kind of fact that nearly every subject has can still clash.
    drawn[pending] = rows[pending]
    return distinct(drawn)
