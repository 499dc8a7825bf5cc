import gzip

import pytest

from egolink.embed.large.settings import RankTarget, RankTraining
from egolink.errors import InputError
from egolink.graph.terms import local_name
from egolink.pipeline import administration, stages
from egolink.project import folders
from egolink.project.model import Project
from tests.support.commands import egolink, read_csv, read_json, short_rows
from tests.support.links import DEMO_LINKS, split_of
from tests.support.servers import PASSWORDS, oxigraph_server, virtuoso

SPLIT, TERMS = split_of()
TABLES = {
    name: [tuple(map(local_name, link)) for link in TERMS.decode_rows(getattr(SPLIT, name))]
    for name in ("train", "valid", "test")
}


def written(folder, **tables):
    for name, links in tables.items():
        (folder / f"{name}.tsv.gz").write_bytes(gzip.compress("".join("\t".join(row) + "\n" for row in links).encode()))
    return [f"{name}={folder / name}.tsv.gz" for name in tables]


def run(out, command=stages.run, project="links", **chosen):
    loaded = Project.load(project)
    return command(loaded, loaded.options(**{"out": out, "epochs": 2} | chosen))


def own_project(folder, settings):
    (folder / "egolink.toml").write_text(f'inherit = "links"\n{settings}')
    return folder


def predicted(out):
    return [
        (row["subject_name"], row["relation_name"], row["object_name"]) for row in read_csv(out / "predictions.csv")
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return written(tmp_path_factory.mktemp("tables"), **TABLES)


@pytest.fixture(scope="module")
def from_tables(data, tmp_path_factory):
    run(out := tmp_path_factory.mktemp("out"), data=data)
    return out


def test_rdf2vec_ranks_links_and_its_saved_model_predicts_the_same(data, tmp_path):
    project = own_project(tmp_path, '[embedding]\nmodel = "RDF2Vec"\nwalks = { count = 20, depth = 2, negatives = 5 }')
    run(out := tmp_path / "out", project=project, data=data, epochs=5)
    metrics, first = read_json(out / "metrics.json"), predicted(out)
    assert (metrics["model"], metrics["epochs"]) == ("RDF2Vec", 5)
    assert metrics["mrr"] > 10 / metrics["entities"]
    run(out, stages.predict, project, data=data)
    assert predicted(out) == first


def test_the_command_needs_no_data(tmp_path):
    output = egolink("run", "-p", "links", "--out", tmp_path)
    assert "synthetic" in output
    metrics = read_json(tmp_path / "metrics.json")
    assert metrics["hits_at_10"] > metrics["mrr"] > 0.6 > 3 * metrics["mrr_frequency_baseline"]
    assert len(read_csv(tmp_path / "vectors.csv")) == metrics["entities"]
    report = (tmp_path / "report.html").read_text()
    assert f"{metrics['mrr']:.3f}" in report
    assert "person_" not in report
    assert not list(tmp_path.glob("*checkpoints"))


def test_three_tables_are_kept_apart_and_predictions_are_in_none(from_tables):
    metrics = read_json(from_tables / "metrics.json")
    assert [metrics[f"{name}_links"] for name in TABLES] == [len(links) for links in TABLES.values()]
    assert metrics["removed_from_train"] == 0
    links = predicted(from_tables)
    assert len(set(links)) == 1000
    assert not set(links) & {tuple(map(local_name, link)) for link in DEMO_LINKS}


def test_the_predictions_hold_most_of_the_links_that_were_left_out(tmp_path):
    run(tmp_path / "out", data=written(tmp_path, train=TABLES["train"] + TABLES["valid"]), epochs=10)
    assert len(set(predicted(tmp_path / "out")) & set(TABLES["test"])) > len(TABLES["test"]) / 2


def test_overlap_and_unseen_entities_are_reported(tmp_path, caplog):
    test = [*TABLES["test"], *TABLES["train"][:3], ("stranger", "lives_in", "city_1")]
    run(tmp_path / "out", data=written(tmp_path, **TABLES | {"test": test}))
    metrics = read_json(tmp_path / "out" / "metrics.json")
    assert (metrics["removed_from_train"], metrics["test_links_unseen"]) == (3, 1)
    assert "taken out of it: 3" in caplog.text
    assert "count as missed: 1" in caplog.text


def test_a_saved_model_predicts_without_training(from_tables, data, tmp_path):
    def predict(project, options):
        return stages.predict(project, options, from_tables / "model")

    run(tmp_path, predict, data=data)
    assert predicted(tmp_path) == predicted(from_tables)
    likeliest = predicted(from_tables)[0]
    run(tmp_path, predict, data=written(tmp_path, train=[*TABLES["train"], likeliest, ("new", "is", "newer")]))
    assert likeliest not in predicted(tmp_path)
    with pytest.raises(InputError, match="knows no link"):
        run(tmp_path, predict, data=written(tmp_path, train=[("new", "is", "newer")]))


def test_a_study_keeps_the_model_that_validates_best(data, tmp_path):
    run(tmp_path, stages.study, data=data, model=["RESCAL", "DistMult", "ComplEx"], epochs=1)
    rows = read_csv(tmp_path / "study.csv")
    assert [row["model"] for row in rows] == ["RESCAL", "DistMult", "ComplEx"]
    assert read_json(tmp_path / "metrics.json")["model"] == max(rows, key=lambda row: float(row["valid_mrr"]))["model"]


@pytest.mark.parametrize("start", [lambda: virtuoso(row_cap=500), oxigraph_server], ids=["virtuoso", "oxigraph"])
def test_an_endpoint_gives_what_its_files_give(start, data, from_tables, tmp_path, monkeypatch):
    monkeypatch.setenv("EGOLINK_PASSWORD", PASSWORDS["writer"])
    with start() as server:
        source = {"endpoint": server.url, "graph": "urn:example:links", "user": "writer"}
        project = Project.load("links")
        administration.load(
            project, project.options(data=data, update_endpoint=server.update_url, **source), replace=True
        )
        run(tmp_path, **source)
    for name in ("metrics.json", "predictions.csv"):
        assert (tmp_path / name).read_text() == (from_tables / name).read_text()


WORKS_WITH = "<http://example/relation/works_with>"


def with_rules(folder, pattern=f"?a {WORKS_WITH} ?b"):
    (folder / "rules.dl").write_text("deduced(B, A) :- works_with(A, B), not works_with(B, A).\n")
    (folder / "facts.rq").write_text(f"#+ role: facts\n#+ relation: works_with\nSELECT ?a ?b {{ {pattern} }}")
    (folder / "publish.rq").write_text(
        f"#+ role: insert\n#+ relation: deduced\nINSERT {{ ?a {WORKS_WITH} ?b }} WHERE {{ VALUES (?a ?b) {{ }} }}"
    )
    return own_project(folder, '[rules]\nfile = "rules.dl"\n')


@pytest.mark.parametrize(
    "pattern",
    [
        "?link <urn:egolink:held-out:head> ?b ; <urn:egolink:held-out:tail> ?a",
        f"?link ?one ?a ; ?other ?b . ?a {WORKS_WITH} [] . ?b {WORKS_WITH} [] FILTER (STR(?a) < STR(?b))",
    ],
    ids=["by name", "by any predicate"],
)
def test_a_facts_query_may_not_read_the_held_out_links(pattern, data, tmp_path):
    with pytest.raises(InputError, match=r"facts\.rq: reads the held-out links"):
        run(tmp_path / "out", stages.run, with_rules(tmp_path, pattern), data=data)


def test_the_graph_query_may_not_read_the_held_out_links(data, tmp_path):
    (tmp_path / "training_graph.rq").write_text("#+ role: graph\nCONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o }")
    with pytest.raises(InputError, match="puts the marks of held-out links into training"):
        run(tmp_path / "out", stages.run, own_project(tmp_path, ""), data=data)


def test_published_proofs_are_not_links(data, tmp_path):
    run(tmp_path / "out", stages.run, with_rules(tmp_path), data=data, publish_proofs=True, epochs=1)
    assert "urn:egolink:proof" not in (tmp_path / "out" / "vectors.csv").read_text()


def test_rules_may_add_links_only_if_they_never_read_held_out_ones(data, tmp_path):
    project = with_rules(tmp_path)
    run(out := tmp_path / "out", stages.study, project, data=data, model="ComplEx", epochs=4)
    basic, deduced = read_csv(out / "study.csv")
    assert (basic["graph"], deduced["graph"]) == ("basic", "deduced")
    assert short_rows(out / "deduced.csv")
    assert basic["mrr"] != deduced["mrr"]
    with pytest.raises(InputError, match="would give those away"):
        run(out, stages.run, project, data=data[:1])


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"model": "TuckER"}, "TuckER cannot rank links here"),
        ({"model": ["TransE", "ComplEx"]}, "Give one --model"),
        ({"sampler": "bernoulli"}, "sampler"),
        ({"publish_predictions": True}, "--publish-predictions does not apply to links"),
    ],
)
def test_options_that_do_not_apply_are_refused(chosen, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(tmp_path, **chosen)
    assert not (tmp_path / "metrics.json").exists()


def test_settings_are_checked_for_the_task(tmp_path):
    assert Project.load(own_project(tmp_path, "[embedding]\nnegatives = 5")).settings.embedding.negatives == 5
    with pytest.raises(InputError, match=r"target\.held_out: "):
        Project.load(own_project(tmp_path, "[target]\nheld_out = 0.9"))
    (tmp_path / "egolink.toml").write_text('inherit = "treatments"\n[embedding]\nnegatives = 5')
    with pytest.raises(InputError, match=r"embedding\.negatives: no such setting"):
        Project.load(tmp_path)


def test_every_setting_and_metric_is_documented(from_tables):
    manual = (folders.SHIPPED.parent / "docs" / "links.md").read_text()
    names = [*RankTarget.model_fields, *RankTraining.model_fields, *read_json(from_tables / "metrics.json")]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_codex_s_is_read_whole_and_its_frequency_baseline_is_the_published_one(shared_data, tmp_path):
    folder = shared_data / "link_prediction" / "codex_s"
    project = own_project(tmp_path, "[embedding]\ndimensions = 32")
    run(tmp_path / "out", stages.run, project, data=[f"{name}={folder / name}.tsv.gz" for name in TABLES], epochs=4)
    metrics = read_json(tmp_path / "out" / "metrics.json")
    assert [metrics[f"{name}_links"] for name in TABLES] == [32_888, 1827, 1828]
    assert metrics["mrr_frequency_baseline"] == pytest.approx(0.217, abs=0.005)  # Safavi and Koutra, 2020
    assert metrics["mrr"] > metrics["mrr_frequency_baseline"]
