import numpy as np
import pytest

from egolink.demo.ddi import generate
from egolink.errors import InputError
from egolink.evaluate.pairs.validation import unlisted_pairs, with_negatives
from egolink.pipeline import stages
from egolink.pipeline.job import Job
from egolink.pipeline.pair_inputs import PairInputs
from egolink.predict.pairs.background import Background
from egolink.predict.pairs.joined import Joined
from egolink.predict.pairs.stacked import Stacked
from egolink.project.model import Project
from tests.support.commands import edit, read_csv, read_json
from tests.support.servers import oxigraph_server


def predicted(site):
    return [frozenset((row["subject_name"], row["object_name"])) for row in read_csv(site.out / "predictions.csv")]


def telling_vectors(site):
    """Each drug's edges, one to a column."""
    features = sorted({edge[1:] for edge in site.kg})
    drugs = sorted({head for head, _, _ in site.kg if head.startswith("drug")})
    rows = [(drug, *(str(int((drug, *feature) in site.kg)) for feature in features)) for drug in drugs]
    return [("drug", *map("_".join, features)), *rows]


def test_a_run_finds_the_pairs_that_the_catalogue_lost(site):
    lost, kept = set(map(frozenset, site.pairs[::10])), [pair for at, pair in enumerate(site.pairs) if at % 10]
    stages.run(*site.open({"pairs": [("drug1", "drug2"), *kept]}))
    metrics, described = read_json(site.out / "metrics.json"), {head for head, _, _ in site.kg}
    assert metrics["entities_without_background"] == len({drug for pair in kept for drug in pair} - described) > 0
    assert metrics["pairs_with_background"] == sum(described >= set(pair) for pair in kept)
    for scheme in ("traditional", "drugwise", "pairwise"):
        assert metrics[f"auc_{scheme}"] > max(0.75, metrics[f"auc_baseline_{scheme}"])
        assert metrics[f"auc_{scheme}_all"] != metrics[f"auc_{scheme}"]
    assert "drug_1" not in (site.out / "report.html").read_text()
    first = predicted(site)
    assert not set(first) & set(map(frozenset, kept))
    assert len(lost & set(first[:300])) > 0.6 * len(lost)

    stages.predict(*site.open())
    assert predicted(site)[:500] == [pair for pair in first if pair not in lost][:500]


def test_a_new_drug_gets_the_partners_of_its_like(site):
    model = max({head for head, _, _ in site.kg}, key=lambda drug: sum(drug in pair for pair in site.pairs))
    twin = [("twin", *edge[1:]) for edge in site.kg if edge[0] == model]
    stages.run(*site.open({"kg": site.kg + twin, "new": [("drug",), ("twin",)]}))
    partners = [next(iter(pair - {"twin"})) for pair in predicted(site) if "twin" in pair][:10]
    assert sum({model, partner} in map(set, site.pairs) for partner in partners) >= 7


@pytest.mark.parametrize("name", ["stacked", "logistic", "bayes", "forest"])
def test_a_score_does_not_depend_on_the_order(site, name):
    inputs = PairInputs.read(Job.open(*site.open({"vectors": telling_vectors(site)})))
    entities, listed, everyone = inputs.listing.entities, inputs.listing.pairs, inputs.listing.paired
    background = Background.of(inputs.background.graph, entities, [])
    predictor = Stacked(background) if name == "stacked" else Joined(inputs.given.of(entities), name, 300)
    pairs = unlisted_pairs(listed, everyone)[:100]
    forward, backward = np.split(
        predictor(with_negatives(listed, everyone, 0), np.vstack([pairs, pairs[:, ::-1]]), 0), 2
    )
    assert forward.std() > 0
    assert forward == pytest.approx(backward, abs=1e-6)


def test_given_vectors_can_be_the_only_background(site):
    edit(site.project / "egolink.toml", "[predictor]", '[predictor]\nname = "forest"')
    stages.run(*site.open({"kg": None, "vectors": telling_vectors(site)}))
    metrics = read_json(site.out / "metrics.json")
    assert (metrics["background"], metrics["measured_on"]) == ("given", "with_background")
    assert metrics["auc_drugwise"] > 0.7


def test_pairs_alone_are_enough_for_drugs_that_are_seen(site, caplog):
    stages.run(*site.open({"kg": None}))
    metrics = read_json(site.out / "metrics.json")
    assert (metrics["measured_on"], metrics["entities_with_background"]) == ("all", 0)
    assert metrics["auc_traditional"] > 0.8
    assert "every figure is for all entities" in caplog.text


def test_a_study_crosses_embeddings_with_classifiers(site):
    site.append("egolink.toml", "examples = 100\n")
    stages.study(*site.open(model=["RDF2Vec", "TransE"], epochs=2))
    embeddings = ("RDF2Vec (skip-gram)", "RDF2Vec (cbow)", "TransE (uniform)")
    expected = [(embedding, name) for embedding in embeddings for name in ("logistic", "bayes", "forest")]
    summary = read_csv(site.out / "study_summary.csv")
    assert [(row["embedding"], row["classifier"]) for row in summary] == [*expected, ("graph", "stacked")]
    assert len(read_csv(site.out / "study.csv")) == 3 * len(summary)
    assert "RDF2Vec (cbow)" in (site.out / "report.html").read_text()


def test_an_endpoint_gives_the_same_as_files(site):
    triples = "".join(f"{' '.join(triple)} .\n" for triple in generate(drugs=80))
    stages.run(*site.open())
    from_files = predicted(site), read_json(site.out / "metrics.json") | {"synthetic": True}
    project = Project.load(site.project)
    with oxigraph_server() as server:
        server.load("urn:test:source", triples)
        source = {"endpoint": server.url, "update_endpoint": server.update_url, "graph": ["urn:test:source"]}
        stages.run(project, project.options(out=site.out, **source))
    assert (predicted(site), read_json(site.out / "metrics.json")) == from_files


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"pairs": [("drug1", "drug2"), ("a", "b"), ("b", "a"), ("a", "a")]}, "finds 1 listed and 0 unlisted pairs"),
        ({"pairs": [("drug1", "drug2"), *((f"a{n}", f"b{n}") for n in range(2501))]}, "the limit is 5,000"),
        ({"vectors": [("drug", "x"), ("stranger", "1")]}, "Use the same ids"),
    ],
)
def test_unusable_data_is_refused(site, tables, message):
    with pytest.raises(InputError, match=message):
        stages.run(*site.open(tables))
    assert not (site.out / "metrics.json").exists()


def test_vectors_that_are_all_alike_give_chance(site):
    edit(site.project / "egolink.toml", "[predictor]", '[predictor]\nname = "bayes"')
    alike = [("drug", "x"), *((drug, "1") for drug in {drug for pair in site.pairs for drug in pair})]
    stages.run(*site.open({"vectors": alike}))
    assert read_json(site.out / "metrics.json")["auc_traditional"] == 0.5


def test_published_proofs_are_not_background(site):
    plain, with_proofs = (PairInputs.read(Job.open(*site.open(publish_proofs=each))) for each in (False, True))
    assert with_proofs.background.graph.entities == plain.background.graph.entities
