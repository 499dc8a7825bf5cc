"""`deduce --dry-run`: what an edit would add and withdraw. Nothing is written."""

import csv
import io

from egolink.files import read_text, spreadsheet_safe
from egolink.graph.terms import iri, literal
from egolink.pipeline.deduction import DEDUCED_FILE, Deduction
from egolink.pipeline.job import Job
from egolink.pipeline.stages import Summary
from egolink.project.model import Project
from egolink.project.options import Options

_FACTS_SHOWN = 20


def dry_run(project: Project, options: Options) -> Summary:
    job = Job.open(project, options)
    summary = [f"warning: {finding}" for finding in job.deduction.findings]
    header, rows = job.deduction.table(project.output)
    now = {tuple(str(spreadsheet_safe(cell)) for cell in row) for row in rows}
    last = options.out / DEDUCED_FILE
    before = set(map(tuple, list(csv.reader(io.StringIO(read_text(last))))[1:])) if last.exists() else set()

    for sign, changed in (("+", sorted(now - before)), ("-", sorted(before - now))):
        summary += [f"{sign} {_named(job.deduction, row)}" for row in changed[:_FACTS_SHOWN]]
        if len(changed) > _FACTS_SHOWN:
            summary.append(f"{sign} ... and {len(changed) - _FACTS_SHOWN:,} more")
    baseline = f"Compared with {last}" if last.exists() else f"With no {last} to compare with"
    summary.append(
        f"{baseline}, a run would add {len(now - before):,} facts ({', '.join(header)}), "
        f"withdraw {len(before - now):,} and keep {len(now & before):,}."
    )
    if job.source.is_endpoint:
        publication = job.publisher("deductions").current()
        same = publication and publication.id == job.deductions_id
        summary.append(f"The publication in the endpoint {'is up to date' if same else 'differs from these facts'}.")
    return [*summary, f"They make {len(job.deduced_triples):,} triples. Nothing was written."]


def _named(deduction: Deduction, cells: tuple[str, ...]) -> str:
    def name(cell: str) -> str:
        try:
            return deduction.wording.name(iri(cell))
        except ValueError:
            return deduction.wording.name(literal(cell))

    return ", ".join(map(name, cells))
