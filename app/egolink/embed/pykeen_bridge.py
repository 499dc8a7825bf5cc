"""Export to PyKEEN, and training by PyKEEN itself for the models that egolink does not have."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from pykeen.models import ERModel, Model, model_resolver
from pykeen.training import SLCWATrainingLoop
from pykeen.training.callbacks import TrainingCallback
from pykeen.triples import CoreTriplesFactory
from pykeen.utils import NoRandomSeedNecessary, set_random_seed

from egolink.embed.embedding import Arrays, Embedding
from egolink.embed.fit import Fit, State
from egolink.embed.models.catalogue import make_model
from egolink.embed.settings import FAST_MODELS, Training
from egolink.errors import EgolinkError
from egolink.graph.dictionary import Rows
from egolink.graph.triples import Graph

_NEED_INVERSE_TRIPLES = ("CompGCN", "ConvE", "NodePiece")
_STATE = "pykeen."
_TRIPLES_SCORED_AT_ONCE = 1024


def triples_factory(graph: Graph, training: Training) -> CoreTriplesFactory:
    inverses = training.model in _NEED_INVERSE_TRIPLES
    return CoreTriplesFactory(torch.tensor(graph.triples), len(graph.entities), len(graph.relations), inverses)


def untrained(factory: CoreTriplesFactory, training: Training) -> Model:
    size = {"embedding_dim": training.dimensions} if training.dimensions else {}
    return model_resolver.make(training.model, size, triples_factory=factory, random_seed=NoRandomSeedNecessary)


def run_loop(fit: Fit, device: torch.device, callbacks: Sequence[TrainingCallback] = ()) -> Model:
    """Train with PyKEEN's own sLCWA loop and filtered negatives."""
    training = fit.training
    factory = triples_factory(fit.graph, training)
    with _own_random_state(int(fit.random(0).integers(2**32))):
        model = untrained(factory, training).to(device)
        loop = SLCWATrainingLoop(
            model=model,
            triples_factory=factory,
            optimizer="adam",
            optimizer_kwargs={"lr": training.learning_rate},
            negative_sampler={"uniform": "basic", "bernoulli": "bernoulli"}[training.sampler],
            negative_sampler_kwargs={"filtered": True},
            automatic_memory_optimization=False,
        )
        loop.train(
            factory,
            num_epochs=training.epochs,
            batch_size=min(training.batch_size, factory.num_triples),
            use_tqdm=False,
            callbacks=list(callbacks),
            pin_memory=device.type == "cuda",
        )
    return model.eval()


def train_by_pykeen(fit: Fit, device: torch.device) -> State:
    try:
        model = run_loop(fit, device)
    except (AssertionError, RuntimeError, ValueError) as error:
        raise EgolinkError(
            f"PyKEEN could not train {fit.training.model}: {error}. Try other dimensions, or another model."
        ) from error
    return State(fit, fit.steps, _arrays(model, fit.graph))


@torch.no_grad()
def _arrays(model: Model, graph: Graph) -> Arrays:
    assert isinstance(model, ERModel)
    vectors = model.entity_representations[0]()
    tensors = {_STATE + name: tensor for name, tensor in model.state_dict().items()}
    tensors["entity"] = torch.view_as_real(vectors) if vectors.is_complex() else vectors
    # Graph neural networks cannot be built without the training triples.
    return {"triples": graph.triples.copy()} | {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def export(embedding: Embedding) -> Model:
    training, weights = embedding.training, embedding.weights
    triples = weights.get("triples", np.zeros((1, 3), np.int32))
    factory = triples_factory(Graph(embedding.entities, embedding.relations, triples), training)
    with _own_random_state(0):
        exported = untrained(factory, training)
    if training.model in FAST_MODELS:
        model = make_model(training.model, training.dimensions)
        for table, parameter in zip(model.tables, parameters_in_table_order(exported), strict=True):
            parameter.data = model.in_pykeen_layout(torch.tensor(weights[table.name])).reshape(parameter.shape)
    else:
        state = {name.removeprefix(_STATE): array for name, array in weights.items() if name.startswith(_STATE)}
        exported.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return exported.eval()


def parameters_in_table_order(model: Model) -> list[torch.nn.Parameter]:
    assert isinstance(model, ERModel)
    modules = (*model.entity_representations, *model.relation_representations, model.interaction)
    return [parameter for module in modules for parameter in module.parameters()]


@torch.no_grad()
def score_triples(embedding: Embedding, triples: Rows) -> NDArray[np.float32]:
    model = export(embedding)
    chunks = torch.tensor(triples.astype(np.int64)).split(_TRIPLES_SCORED_AT_ONCE)
    return torch.cat([model.predict_hrt(chunk).ravel() for chunk in chunks]).numpy()


@contextmanager
def _own_random_state(seed: int) -> Iterator[None]:
    """PyKEEN draws from the process's global generators, which belong to the caller."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        set_random_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
