"""What happens to the paper's F1 when test triples are numbered by an id map of their own, not by the model's.

python -m benchmarks.id_mixup ../shared/data/lung_cancer/G1.ttl [--epochs 200] [--seed 0]
"""

import argparse
from collections.abc import Sequence

import numpy as np

from egolink.embed.embedding import Embedding
from egolink.embed.training import Fit, train
from egolink.evaluate.folds import assign_folds, find_groups
from egolink.evaluate.study_metrics import METRICS, chance_level, fold_metrics
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import Term
from egolink.pipeline.job import Job
from egolink.pipeline.learning import basic_and_enriched, read_examples, target_of
from egolink.predict.link import class_scores, labelled_graph
from egolink.predict.predictions import Floats
from egolink.project.model import Project

F1, AUC = METRICS.index("f1"), METRICS.index("auc")
FOLDS = 5
PREFIXES = {"<http://example/#": "ex:", "<http://example/DrugDrugInteraction#": "ddi:"}


def as_in_file(term: Term) -> str:
    """PyKEEN numbers labels in the order of their text, so the spelling in the authors' file decides each id."""
    for namespace, prefix in PREFIXES.items():
        if term.startswith(namespace):
            return prefix + term[len(namespace) : -1]
    return term


def mixed_up_scores(embedding: Embedding, subjects: list[Term], classes: Sequence[Term]) -> Floats:
    """Number the test triples as a file of their own, and score whatever has those numbers in the model."""
    test_ids = Dictionary(sorted([*subjects, *classes], key=as_in_file))
    in_model = Dictionary(embedding.entities).encode(sorted(embedding.entities, key=as_in_file))
    heads, tails = in_model[test_ids.encode(subjects)], in_model[test_ids.encode(classes)]
    # The test file has one relation, which therefore gets the first id.
    relation = embedding.relations.index(min(embedding.relations, key=as_in_file))
    triples = np.array([(head, relation, tail) for head in heads for tail in tails], np.int32)
    return embedding.score(triples).reshape(len(heads), len(tails)).astype(np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort", help="the authors' G1.ttl")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    project = Project.load("p4lucat")
    job = Job.open(project, project.options(data=arguments.cohort, epochs=arguments.epochs))
    examples, target, graphs = read_examples(job), target_of(project), basic_and_enriched(job)
    subjects, labels, terms, seed = examples.subjects, examples.labels, job.deduction.terms, arguments.seed
    folds = assign_folds(find_groups(graphs[0], examples, project.settings.predictor.members), FOLDS, seed)
    # The treatments' numbers are sorted by response. Handing them out at random changes no fact.
    renumbered = np.random.default_rng([seed, 1]).permutation(subjects)

    print("| Graph | Ids of the test triples | F1 | AUC |\n|---|---|---|---|")
    for name, knowledge in zip(("basic", "deduced"), graphs, strict=True):
        shown = [np.flatnonzero(folds != fold).astype(np.int32) for fold in range(FOLDS)]
        fits = [Fit(labelled_graph(knowledge, examples, target, rows), job.training(), seed) for rows in shown]
        right, mixed_up, control = np.empty((3, len(labels), len(examples.classes)))
        for fold, embedding in enumerate(train(fits)):
            test = folds == fold
            right[test] = class_scores(embedding, subjects[test], terms, examples, target)
            mixed_up[test] = mixed_up_scores(embedding, terms.decode(subjects[test]), examples.class_terms)
            control[test] = mixed_up_scores(embedding, terms.decode(renumbered[test]), examples.class_terms)
        ways = {"the model's": right, "the test file's": mixed_up, "the test file's, treatments renumbered": control}
        for ids, scores in ways.items():
            means = fold_metrics(labels, scores, folds)[0].mean(axis=0)
            print(f"| {name} | {ids} | {means[F1]:.3f} | {means[AUC]:.3f} |")
    chance = chance_level(labels, folds)
    print(f"| chance | | {chance[F1]:.3f} | {chance[AUC]:.3f} |")


if __name__ == "__main__":
    main()
