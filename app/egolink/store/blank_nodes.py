"""IRIs for blank nodes, which cannot be written in batches: each request would make new ones.

Virtuoso 7.2.5 refuses them in INSERT DATA altogether.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from egolink.graph.terms import Term, Triple, is_blank

_ROUNDS = 3
"""How many links away a neighbour can be and still help to tell two blank nodes apart."""


def blank_iri(*description: str) -> Term:
    return f"<urn:egolink:blank:{hashlib.sha256(' '.join(description).encode()).hexdigest()[:32]}>"


def name_blank_nodes(triples: Iterable[Triple]) -> list[Triple]:
    """The distinct triples, with each blank node named after its edges, because its label changes at every parse."""
    distinct = list(dict.fromkeys(triples))
    edges: defaultdict[Term, list[tuple[str, Term, Term]]] = defaultdict(list)
    for subject, predicate, value in distinct:
        if is_blank(subject):
            edges[subject].append(("to", predicate, value))
        if is_blank(value):
            edges[value].append(("from", predicate, subject))
    if not edges:
        return distinct

    names = dict.fromkeys(edges, "")
    for _ in range(_ROUNDS):
        names = {
            node: blank_iri(*sorted(f"{way} {predicate} {names.get(end, end)}" for way, predicate, end in its_edges))
            for node, its_edges in edges.items()
        }
    # Nodes that look alike are still different nodes.
    alike: Counter[Term] = Counter()
    for node, name in names.items():
        alike[name] += 1
        names[node] = blank_iri(name, str(alike[name]))
    return [(names.get(subject, subject), predicate, names.get(value, value)) for subject, predicate, value in distinct]
