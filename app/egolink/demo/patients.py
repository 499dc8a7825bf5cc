"""Synthetic expression data in which the classes differ in a network module, and hardly in any one gene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egolink.demo import MARKED_SYNTHETIC, ex
from egolink.graph.tables import packing
from egolink.graph.terms import RDF_TYPE, Triple

GENE = "http://example/gene/"
PATIENTS, MODULES, MODULE_SIZE = 130, 16, 40
_NEIGHBOURS, _STRAY_SHARE = 5, 0.15
_DISTURBED, _SHIFT = 8, 3.0
_UNLABELLED, _OUTSIDE_THE_NETWORK = 10, 5


class Sample(NamedTuple):
    values: NDArray[np.float64]
    ill: NDArray[np.bool_]
    edges: NDArray[np.int64]


def draw(seed: int = 0, patients: int = PATIENTS) -> Sample:
    """An ill patient has a few genes of the first module raised, or a few of the second lowered."""
    random, genes = np.random.default_rng(seed), MODULES * MODULE_SIZE
    heads = np.repeat(np.arange(genes), _NEIGHBOURS)
    near = heads - heads % MODULE_SIZE + random.integers(MODULE_SIZE, size=len(heads))
    tails = np.where(random.random(len(heads)) < _STRAY_SHARE, random.integers(genes, size=len(heads)), near)
    values = random.normal(size=(patients, genes + _OUTSIDE_THE_NETWORK))
    ill = random.permutation(patients) % 2 == 1
    for patient in np.flatnonzero(ill):
        module = random.integers(2)
        disturbed = module * MODULE_SIZE + random.choice(MODULE_SIZE, _DISTURBED, replace=False)
        values[patient, disturbed] += -_SHIFT if module else _SHIFT
    return Sample(values + random.uniform(5, 10, values.shape[1]), ill, np.column_stack([heads, tails])[heads != tails])


def generate(seed: int = 0, patients: int = PATIENTS) -> list[Triple]:
    values, ill, edges = draw(seed, patients)
    names = [f"G{number + 1:03}" for number in range(values.shape[1])]
    genes = [f"<{GENE}{name}>" for name in names]
    triples = [MARKED_SYNTHETIC]
    triples += [(genes[head], ex("interacts_with"), genes[tail]) for head, tail in edges]
    triples += [
        (genes[gene], ex("in_pathway"), f"<http://example/pathway/module_{gene // MODULE_SIZE + 1}>")
        for gene in range(MODULES * MODULE_SIZE)
    ]
    for number, packed in enumerate(packing.pack(GENE, names, ([f"{x:.3f}" for x in row] for row in values))):
        sample = f"<http://example/sample/S{number + 1:03}>"
        triples += [(sample, RDF_TYPE, ex("Sample")), (sample, ex("measurements"), packed)]
        if number >= _UNLABELLED:
            triples.append((sample, ex("diagnosis"), ex("disease" if ill[number] else "control")))
    return triples
