"""Small cohorts in the treatments vocabulary, run through the real pipeline for their reports."""

import html
import random
import re

from egolink.pipeline import stages
from egolink.project.model import Project

PREFIXES = """
@prefix ex: <http://example/#> . @prefix d: <http://example/drug/> . @prefix t: <http://example/treatment/> .
@prefix p: <http://example/patient/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
EDGES = [("alpha", "beta"), ("beta", "gamma"), ("alpha", "rare"), ("rare", "gamma"), ("gamma", "delta")]
CHAIN = ["alpha", "beta", "gamma"]


def treatment(number, drugs, response=None, patient=None):
    patient = number if patient is None else patient
    lines = [
        f't:secret{number} a ex:Treatment ; rdfs:label "Secret regimen {number}" ; ex:patient p:secret{patient} .',
        f'p:secret{patient} rdfs:label "Secret person {patient}" .',
        *(f"d:{drug} ex:part_of t:secret{number} ." for drug in drugs),
    ]
    return "\n".join(lines + [f"t:secret{number} ex:has_response ex:{response} ."] * bool(response))


def cohort(size=160, *, classes=("effective", "low_effect")):
    """The last class is likelier where the whole chain is taken."""
    rng, treatments = random.Random(1), []
    for number in range(size):
        chained = rng.random() < 0.4
        drugs = (CHAIN if chained else rng.sample(CHAIN, 2)) + rng.sample("uvwxyz", rng.randint(0, 3))
        planted = classes[-1] if chained else rng.choice(classes[:-1])
        treatments.append(treatment(number, drugs, planted if rng.random() < 0.6 else rng.choice(classes)))
    return treatments


def write_data(folder, statements):
    catalogue = [
        f"ex:{first}_{second} a ex:DDI ; ex:precipitant_drug d:{first} ; ex:object_drug d:{second} ; "
        "ex:effect ex:metabolism ; ex:impact ex:decrease ."
        for first, second in EDGES
    ]
    path = folder / "secret_ward.ttl"
    path.write_text("\n".join([PREFIXES, *catalogue, *statements]), encoding="utf-8")
    return path


def run_stage(stage, folder, statements, project="treatments", **options):
    """The summary. The output folder is `folder/out`."""
    loaded = Project.load(project)
    data = str(write_data(folder, statements))
    return stage(loaded, loaded.options(data=data, out=folder / "out", **{"epochs": 2} | options))


def report_of(folder, statements, project="treatments"):
    run_stage(stages.run, folder, statements, project)
    return (folder / "out" / "report.html").read_text(encoding="utf-8")


def words(page):
    """What a reader sees, with single spaces."""
    return " ".join(html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())
