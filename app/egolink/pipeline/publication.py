"""What a run publishes: its deductions, and on request their proofs."""

import hashlib
from collections.abc import Iterator

from egolink.datalog.proofs import Prover
from egolink.datalog.telling import Step, as_text, tell
from egolink.graph.dictionary import Rows
from egolink.graph.terms import RDF_TYPE, Triple, iri, literal
from egolink.pipeline.deduction import Deduction
from egolink.store.insert import instantiate

_PROOF = "urn:egolink:proof:"


def told_proofs(deduction: Deduction, rows: Rows) -> list[Step]:
    """A shortest proof of each of these deduced facts, in words."""
    project = deduction.project
    if not (project.program and project.output and len(rows)):
        return []
    prover = Prover(project.program, deduction.extracted, deduction.terms)
    return [tell(proof, deduction.wording) for proof in prover.prove_all(project.output, rows)]


def deduced_triples(deduction: Deduction, *, with_proofs: bool = False) -> list[Triple]:
    triples: list[Triple] = []
    for query in deduction.project.queries("insert"):
        triples += instantiate(query, deduction.facts[str(query.header.relation)], deduction.terms)
    if with_proofs:
        triples += _proof_triples(deduction)
    return list(dict.fromkeys(triples))


def _proof_triples(deduction: Deduction) -> Iterator[Triple]:
    rows = deduction.deduced
    columns = deduction.wording.columns(str(deduction.project.output), rows.shape[1])
    for arguments, step in zip(deduction.terms.decode_rows(rows), told_proofs(deduction, rows), strict=True):
        node = iri(_PROOF + hashlib.sha256(" ".join(arguments).encode()).hexdigest())
        yield node, RDF_TYPE, iri(f"{_PROOF}Proof")
        yield node, iri(f"{_PROOF}text"), literal(as_text(step))
        yield from ((node, iri(_PROOF + column), term) for column, term in zip(columns, arguments, strict=True))
