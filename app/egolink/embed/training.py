"""Train embeddings."""

from collections.abc import Sequence
from pathlib import Path

import torch

from egolink.embed.embedding import Embedding
from egolink.embed.fit import Fit as Fit
from egolink.embed.fit import State
from egolink.embed.stack import Stack


def train(fits: Sequence[Fit], *, checkpoints: Path | None = None, cluster: str | None = None) -> list[Embedding]:
    embeddings = []
    for fit in fits:
        stack = Stack([State(fit)], torch.device("cpu"))
        for _ in range(fit.steps):
            stack.step()
        embeddings.append(stack.states()[0].embedding())
    return embeddings
