"""`egolink explain`: why a deduced fact holds."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from egolink.datalog.telling import Step
from egolink.errors import InputError
from egolink.graph.dictionary import Rows
from egolink.graph.terms import local_name, text_of
from egolink.pipeline.deduction import Deduction
from egolink.pipeline.job import Job
from egolink.pipeline.publication import told_proofs
from egolink.project.model import Project
from egolink.project.options import Options


class Explanation(NamedTuple):
    proofs: list[Step]
    matches: int
    synthetic: bool


def explain(project: Project, options: Options, about: Sequence[str] = (), limit: int = 10) -> Explanation:
    """Proofs of the first deduced facts that mention everything in `about`, given as names or IRIs."""
    job = Job.open(project, options)
    rows = job.deduction.terms.sort_rows(_mentioning(job.deduction, about))
    return Explanation(told_proofs(job.deduction, rows[:limit]), len(rows), job.source.synthetic)


def _mentioning(deduction: Deduction, about: Sequence[str]) -> Rows:
    called: dict[str, list[int]] = defaultdict(list)
    for term_id, term in enumerate(deduction.terms):
        for name in {term, text_of(term), local_name(term), deduction.wording.name(term)}:
            called[name.casefold()].append(term_id)
    rows = deduction.deduced
    for name in about:
        wanted = name.strip().casefold()
        if wanted not in called:
            close = get_close_matches(wanted, called)
            raise InputError(f'No fact mentions "{name}".' + (f" Close matches: {', '.join(close)}." if close else ""))
        rows = rows[np.isin(rows, called[wanted]).any(axis=1)]
    return rows
