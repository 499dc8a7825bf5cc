"""A data engineer adds a query, a rule and a test case, from docs/engineers.md alone."""

import pytest

from egolink.pipeline.checking import check
from egolink.pipeline.job import Job
from egolink.pipeline.record import Stopwatch
from egolink.pipeline.source import source_of
from egolink.project import folders
from egolink.project.model import Project
from egolink.store.rdf_files import read_rdf
from tests.support.commands import short_rows
from tests.support.pages import follow


def test_the_page_can_be_followed(tmp_path):
    assert list(follow("engineers.md", tmp_path))[-1] == "See what an edit would change"
    assert short_rows(tmp_path / "out/at_risk.csv") == {("t1", "C", "A"), ("t1", "C", "B")}
    assert short_rows(tmp_path / "out/assessed.csv") == {
        ("t1", "A", "metabolism", "decrease", "C", "new pair", "2"),
        ("t1", "C", "toxicity", "increase", "B", "no direction", "unknown"),
    }


@pytest.mark.parametrize(
    ("name", "text", "ok", "message"),
    [
        ("chain.overlap.csv", "column_1,column_2,column_3\n", True, "as expected"),
        ("chain.part_of.csv", "drug,treatment\nA,t1\n", False, "deduced but not expected: B, t1"),
        ("chain.asessed.csv", "", False, "Did you mean assessed?"),
        ("alone.csv", "", False, "alone.ttl"),
        ("alone.ttl", "", False, "alone.csv"),
    ],
)
def test_a_case_may_name_any_relation_and_none_is_passed_over(tmp_path, name, text, ok, message):
    folders.copy("treatments", tmp_path / "mine")
    (tmp_path / "mine/cases" / name).write_text(text)
    project = Project.load(tmp_path / "mine")
    findings = {topic: rest for topic, *rest in check(project, project.options())}
    passed, said = findings[f"cases/{name[:-4]}"]
    assert passed == ok
    assert message in said


def test_links_that_follow_from_membership_need_not_be_in_the_input(shared_data, tmp_path):
    """The facts and the training graph are all that a model reads besides the labels."""
    whole, project = shared_data / "planted/signal.ttl.gz", Project.load("treatments")
    triples = list(read_rdf(whole))
    kept = [triple for triple in triples if not triple[1].endswith("#hasInteraction>")]
    assert len(kept) < len(triples)
    read = []
    for source in (source_of(triples), source_of(kept)):
        job = Job(project, project.options(out=tmp_path), source, Stopwatch())
        relations = job.deduction.facts | {"basic": job.basic_triples, "enriched": job.enriched_triples}
        read.append({name: set(job.deduction.terms.decode_rows(rows)) for name, rows in relations.items()})
    assert read[0] == read[1]
