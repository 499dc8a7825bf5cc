"""`egolink explain`: why a deduced fact holds, unless the project's task has an explainer of its own."""

import importlib
import importlib.util
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from egolink.datalog.telling import as_json_text, as_text
from egolink.errors import InputError
from egolink.graph.terms import Term, local_name, text_of
from egolink.graph.wording import Wording
from egolink.pipeline import explainers
from egolink.pipeline.job import Job
from egolink.pipeline.publication import told_proofs
from egolink.project.model import Project
from egolink.project.options import Options


class Explanation(NamedTuple):
    """The same items in two forms."""

    texts: Iterable[str]
    json_texts: Iterable[str]
    summary: str
    synthetic: bool


class Index:
    """Finds terms' positions by display name, local name or IRI, in any case."""

    def __init__(self, terms: Iterable[Term], wording: Wording) -> None:
        self._called: dict[str, list[int]] = defaultdict(list)
        for position, term in enumerate(terms):
            for name in set(map(str.casefold, (term, text_of(term), local_name(term), wording.name(term)))):
                self._called[name].append(position)

    def find(self, name: str) -> list[int]:
        return self._called.get(name.strip().casefold(), [])

    def require(self, name: str, complaint: str) -> list[int]:
        if not self.find(name):
            close = get_close_matches(name.strip().casefold(), self._called)
            raise InputError(f'{complaint} "{name}".' + (f" Close matches: {', '.join(close)}." if close else ""))
        return self.find(name)


def explain(project: Project, options: Options, about: Sequence[str] = (), limit: int = 10) -> Explanation:
    """Explain the first `limit` things that concern `about`, given as names or IRIs."""
    own = f"{explainers.__name__}.{project.settings.target.task}"
    explainer = importlib.import_module(own).explain if importlib.util.find_spec(own) else _prove
    return explainer(project, options, about, limit)


def _prove(project: Project, options: Options, about: Sequence[str], limit: int) -> Explanation:
    job = Job.open(project, options)
    deduction = job.deduction
    rows, index = deduction.deduced, Index(deduction.terms, deduction.wording)
    for name in about:
        rows = rows[np.isin(rows, index.require(name, "No fact mentions")).any(axis=1)]
    proofs = told_proofs(deduction, deduction.terms.sort_rows(rows)[:limit])
    count = f"Proved {len(proofs):,} of the {len(rows):,} deduced facts that match."
    summary = count if len(rows) else "No deduction matches."
    return Explanation(map(as_text, proofs), map(as_json_text, proofs), summary, job.source.synthetic)
