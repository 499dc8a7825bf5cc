"""Gathering what a run's report shows."""

from functools import partial

from egolink.datalog.proofs import Prover
from egolink.embed.settings import Training
from egolink.evaluate.assessment import Assessment
from egolink.pipeline.job import Job
from egolink.pipeline.learning import target_of
from egolink.predict.examples import Examples
from egolink.report.hypotheses import Deductions
from egolink.report.page import REPORT_FILE, Heading
from egolink.report.run import RunReport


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
        deductions=_deductions(job, examples),
        warnings=[finding.summary for finding in job.deduction.findings],
    )


def _deductions(job: Job, examples: Examples) -> Deductions | None:
    project, deduction = job.project, job.deduction
    if not (project.program and project.output):
        return None
    prover = Prover(project.program, deduction.extracted, deduction.terms)
    return Deductions.of(
        project.output,
        deduction.deduced,
        deduction.terms,
        people={entity: examples.group_of.get(entity, entity) for entity in deduction.terms.decode(examples.everyone)},
        entity=target_of(project).entity,
        wording=deduction.wording,
        prove=partial(prover.prove_all, project.output),
    )
