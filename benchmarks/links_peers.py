"""Other ways to train ComplEx on one graph, each with the best of a few settings tried on CoDEx-S validation.

All are given reciprocal relations. Each trains until its `after_epoch` raises, and passes that a function from
(head, relation) pairs to a score for every tail.
"""

from collections.abc import Callable
from dataclasses import dataclass
from unittest.mock import patch

import torch
from torch import Tensor

from egolink.embed.large.questions import both_ways
from egolink.graph.triples import Graph

AfterEpoch = Callable[[Callable[[Tensor], Tensor]], None]


def _directed(graph: Graph) -> tuple[Tensor, int, int]:
    links = torch.from_numpy(both_ways(graph.triples, len(graph.relations)))
    return links, len(graph.entities), 2 * len(graph.relations)


@dataclass(frozen=True)
class PyKEEN:
    """LCWA with cross-entropy and a cubic regulariser, and without the `gc.collect` calls that slow it down."""

    dimensions: int = 256
    batch_size: int = 512
    optimiser: str = "adagrad"
    learning_rate: float = 0.1
    regularisation: float = 0.003

    imports = "pykeen.training"

    def train(self, graph: Graph, after_epoch: AfterEpoch) -> None:
        from pykeen.models import ComplEx
        from pykeen.training import LCWATrainingLoop
        from pykeen.training.callbacks import TrainingCallback
        from pykeen.triples import CoreTriplesFactory

        factory = CoreTriplesFactory(*_directed(graph))
        model = ComplEx(
            triples_factory=factory,
            embedding_dim=self.dimensions,
            loss="crossentropy",
            entity_initializer=lambda table: torch.nn.init.normal_(table, std=1e-3),
            relation_initializer=lambda table: torch.nn.init.normal_(table, std=1e-3),
            regularizer="powersum",
            regularizer_kwargs={"weight": self.regularisation, "p": 3.0},
            random_seed=torch.initial_seed(),
        )

        class Report(TrainingCallback):
            def post_epoch(self, epoch: int, epoch_loss: float, **_: object) -> None:
                after_epoch(model.score_t)
                model.post_parameter_update()  # forgets the regulariser's terms from scoring

        loop = LCWATrainingLoop(
            model=model,
            triples_factory=factory,
            optimizer=self.optimiser,
            optimizer_kwargs={"lr": self.learning_rate},
            automatic_memory_optimization=False,
        )
        with patch("gc.collect"):
            loop.train(factory, 10**6, self.batch_size, use_tqdm=False, callbacks=[Report()], pin_memory=False)


@dataclass(frozen=True)
class Dicee:
    """Its KvsAll data set, loss and training step."""

    dimensions: int = 128
    batch_size: int = 256
    learning_rate: float = 0.03
    dropout: float = 0.3

    imports = "dicee"

    def train(self, graph: Graph, after_epoch: AfterEpoch) -> None:
        from dicee.dataset_classes import KvsAll
        from dicee.models import ComplEx

        links, entities, relations = _directed(graph)
        model = ComplEx(
            {
                "model": "ComplEx",
                "num_entities": entities,
                "num_relations": relations,
                "embedding_dim": 2 * self.dimensions,
                "scoring_technique": "KvsAll",
                "optim": "Adam",
                "learning_rate": self.learning_rate,
                "input_dropout_rate": self.dropout,
                "init_param": "xavier_normal",
            }
        )
        examples = KvsAll(links.numpy(), range(entities), range(relations), "EntityPrediction")
        optimiser = model.configure_optimizers()
        while True:
            model.train()
            for batch in torch.utils.data.DataLoader(examples, self.batch_size, shuffle=True):
                optimiser.zero_grad()
                model.training_step(batch).backward()
                optimiser.step()
            after_epoch(model.eval().forward_k_vs_all)


@dataclass(frozen=True)
class TorchKGE:
    """The loop of its tutorial. It trains with sampled negatives only."""

    dimensions: int = 128
    batch_size: int = 2048
    learning_rate: float = 0.003
    weight_decay: float = 0.03
    negatives: int = 4

    imports = "torchkge"

    def train(self, graph: Graph, after_epoch: AfterEpoch) -> None:
        from torchkge import ComplExModel, KnowledgeGraph, MarginLoss
        from torchkge.sampling import BernoulliNegativeSampler

        links, entities, relations = _directed(graph)
        knowledge = KnowledgeGraph(
            kg=dict(zip(("heads", "relations", "tails"), links.T, strict=True)),
            ent2ix={number: number for number in range(entities)},
            rel2ix={number: number for number in range(relations)},
        )
        model, loss = ComplExModel(self.dimensions, entities, relations), MarginLoss(1)
        sampler = BernoulliNegativeSampler(knowledge, n_neg=self.negatives)
        optimiser = torch.optim.Adam(model.parameters(), self.learning_rate, weight_decay=self.weight_decay)

        def score(questions: Tensor) -> Tensor:
            parts = model.get_embeddings()
            return _complex_scores(torch.complex(*parts[:2]), torch.complex(*parts[2:]), questions)

        while True:
            for batch in links[torch.randperm(len(links))].split(self.batch_size):
                h, r, t = batch.T.contiguous()
                optimiser.zero_grad()
                loss(*model(h, t, r, *sampler.corrupt_batch(h, t, r))).backward()
                optimiser.step()
            after_epoch(score)


@dataclass(frozen=True)
class Published:
    """No library: the recipe of Lacroix et al. (2018) in plain PyTorch, with 1-to-all scoring, N3 and Adagrad."""

    dimensions: int = 256
    batch_size: int = 1000
    learning_rate: float = 0.1
    regularisation: float = 0.01

    imports = "torch._dynamo"

    def train(self, graph: Graph, after_epoch: AfterEpoch) -> None:
        links, *sizes = _directed(graph)
        tables = [(1e-3 * torch.randn(rows, self.dimensions, 2)).requires_grad_() for rows in sizes]
        optimiser = torch.optim.Adagrad(tables, self.learning_rate, fused=True)

        def score(questions: Tensor) -> Tensor:
            return _complex_scores(*map(torch.view_as_complex, tables), questions)

        while True:
            for batch in links[torch.randperm(len(links))].split(self.batch_size):
                entity_cubes, relation_cubes = (table.square().sum(2).pow(1.5).sum(1) for table in tables)
                n3 = entity_cubes[batch[:, [0, 2]]].sum() + relation_cubes[batch[:, 1]].sum()
                loss = torch.nn.functional.cross_entropy(score(batch), batch[:, 2])
                optimiser.zero_grad()
                (loss + self.regularisation * n3 / len(batch)).backward()
                optimiser.step()
            after_epoch(score)


def _complex_scores(entities: Tensor, relations: Tensor, questions: Tensor) -> Tensor:
    queries = entities.index_select(0, questions[:, 0]) * relations.index_select(0, questions[:, 1])
    return torch.view_as_real(queries).flatten(1) @ torch.view_as_real(entities).flatten(1).T


Peer = PyKEEN | Dicee | TorchKGE | Published
PEERS: dict[str, Peer] = {
    "PyKEEN": PyKEEN(),
    "dicee": Dicee(),
    "TorchKGE": TorchKGE(),
    "ComplEx-N3 in plain PyTorch": Published(),
}
