import shutil

import pytest

from egolink.demo import lung_cancer
from egolink.pipeline import stages
from egolink.project.model import Project
from egolink.service.snapshot import Snapshot
from tests.support.service import serving

PROJECT = """
format_version = 1
inherit = "treatments"
[predictor]
embeddings = false
permutations = 99
"""

# Beside the demo: a name that is markup, a name of two drugs, a drug that nothing mentions, a DDI with no impact, and a
# treatment with dates.
EXTRAS = """
@prefix ex: <http://example/#> .
@prefix d: <http://example/drug/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
d:DB001 a ex:Drug ; rdfs:label "<img src=x onerror=document.title=1>(*" .
d:DB002 a ex:Drug ; rdfs:label "unusedamab" ; skos:altLabel "Twin" .
d:DB003 a ex:Drug ; rdfs:label "lonelinib" ; skos:altLabel "twin" .
ex:x1 ex:precipitant_drug d:DB001 ; ex:object_drug d:DB002 ; ex:effect ex:metabolism ; ex:impact ex:decrease .
ex:x2 ex:precipitant_drug d:DB002 ; ex:object_drug d:warfarin ; ex:effect ex:metabolism ; ex:impact ex:decrease .
ex:x3 ex:precipitant_drug d:DB001 ; ex:object_drug d:warfarin ; ex:effect ex:metabolism ; ex:impact ex:increase .
ex:x4 ex:precipitant_drug d:DB002 ; ex:object_drug d:digoxin ; ex:effect ex:metabolism .
ex:dated a ex:Treatment .
d:cisplatin ex:part_of ex:dated . d:phenytoin ex:part_of ex:dated . d:dexamethasone ex:part_of ex:dated .
ex:p1 a ex:Period ; ex:treatment ex:dated ; ex:drug d:cisplatin ; ex:stop "2020-01-01"^^xsd:date .
ex:p2 a ex:Period ; ex:treatment ex:dated ; ex:drug d:phenytoin ; ex:start "2020-06-01"^^xsd:date .
"""


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A project, its data and a run."""
    home = tmp_path_factory.mktemp("service")
    (home / "project").mkdir()
    (home / "project" / "egolink.toml").write_text(PROJECT)
    triples = lung_cancer.generate(treatments=400)
    (home / "data.ttl").write_text(EXTRAS + "".join(f"{' '.join(triple)} .\n" for triple in triples))
    project = Project.load(home / "project")
    stages.run(project, project.options(data=[str(home / "data.ttl")], out=home / "out"))
    return home


@pytest.fixture(scope="session")
def project(home):
    return Project.load(home / "project")


@pytest.fixture(scope="session")
def snapshot(home, project):
    return Snapshot.load(project, project.options(data=[str(home / "data.ttl")], out=home / "out"))


@pytest.fixture
def options(home, project, tmp_path):
    """Those of a copy of the run, which a test may change."""
    shutil.copytree(home / "out", tmp_path / "out")
    return project.options(data=[str((home / "data.ttl").resolve())], out=tmp_path / "out")


@pytest.fixture(scope="session")
def service(home):
    with serving(home / "serve.log", "--out", home / "out") as service:
        yield service


@pytest.fixture(scope="session")
def client(service):
    with service.client() as client:
        yield client
