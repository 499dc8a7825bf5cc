"""Gathering what a run's report shows."""

from functools import partial

from egolink.datalog.proofs import Prover
from egolink.embed.settings import Training
from egolink.evaluate.assessment import Assessment
from egolink.graph.terms import Term
from egolink.pipeline.job import Job
from egolink.pipeline.learning import target_of
from egolink.predict.examples import Examples
from egolink.report.hypotheses import Deductions
from egolink.report.page import REPORT_FILE, Heading
from egolink.report.run import RunReport
from egolink.store.extract import read_solutions


def heading(job: Job) -> Heading:
    clock = job.stopwatch
    return Heading(job.project.settings.title, clock.run, clock.started, job.options.seed, job.source.synthetic)


def report_line(job: Job) -> str:
    """The last line of a summary."""
    return f"Report: {job.options.out / REPORT_FILE}"


def run_report(job: Job, examples: Examples, training: Training, assessment: Assessment) -> RunReport:
    return RunReport(
        heading=heading(job),
        target=target_of(job.project),
        predictor=job.project.settings.predictor,
        training=training,
        assessment=assessment,
        unlabelled=len(examples.unlabelled) - examples.left_out,
        left_out=examples.left_out,
        deductions=_deductions(job),
        warnings=[finding.summary for finding in job.deduction.findings],
    )


def _deductions(job: Job) -> Deductions | None:
    project, deduction = job.project, job.deduction
    if not (project.program and project.output):
        return None
    prover = Prover(project.program, deduction.extracted, deduction.terms)
    return Deductions.of(
        project.output,
        deduction.deduced,
        deduction.terms,
        people=_people(job),
        entity=target_of(project).entity,
        wording=deduction.wording,
        prove=partial(prover.prove_all, project.output),
    )


def _people(job: Job) -> dict[Term, Term]:
    """Each entity's group, or else itself. `Examples` keeps the groups of labelled entities only."""
    variables, rows = read_solutions(job.source.store, job.project.required_queries("labels")[0], job.source.graphs)
    subject = variables.index("subject")
    group = variables.index("group") if "group" in variables else subject
    # Ungrouped rows come first, so that a row which names the group has the last word.
    return {
        str(row[subject]): str(row[group] or row[subject]) for row in sorted(rows, key=lambda row: bool(row[group]))
    }
