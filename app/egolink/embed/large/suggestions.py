"""The likeliest links that a graph does not list."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from egolink import progress
from egolink.embed.large.questions import Answers, both_ways
from egolink.embed.large.ranker import Ranker
from egolink.graph.dictionary import Rows

MOST_QUESTIONS = 10_000
MOST_PER_QUESTION = 10


class Suggestions(NamedTuple):
    links: Rows
    scores: NDArray[np.float64]
    """Descending. Near 1, the model expects a link as much as it does the average listed answer to that question."""


def suggest(ranker: Ranker, listed: Rows, count: int) -> Suggestions:
    """New answers to the questions that `listed` answers most often, other than a link from an entity to itself.

    Raw scores do not compare across questions. An answer's probability, times the question's number of answers, does.
    """
    relations = len(ranker.relations)
    known = Answers(both_ways(listed, relations))
    asked = np.argsort(-known.counts, kind="stable")[: max(MOST_QUESTIONS, count)]
    questions, width = known.questions[asked], min(MOST_PER_QUESTION, len(ranker.entities))
    tails, log_beliefs = np.empty((len(asked), width), np.int64), np.empty((len(asked), width))
    with progress.task("Looking for new links", len(asked)) as advance:
        for chunk, scores in ranker.scores(questions):
            beliefs = scores.mul_(ranker.sharpness).log_softmax(1)
            beliefs[known.to(questions[chunk])] = -torch.inf
            beliefs[np.arange(len(chunk)), questions[chunk, 0]] = -torch.inf
            log_beliefs[chunk], tails[chunk] = (part.cpu().numpy() for part in beliefs.topk(width))
            advance(len(chunk))

    links = np.column_stack([np.repeat(questions, width, axis=0), tails.ravel()])
    backwards = links[:, 1] >= relations
    links[backwards] = links[backwards, ::-1] - [0, relations, 0]
    expected = np.exp(log_beliefs.ravel()) * np.repeat(known.counts[asked], width)
    order = np.argsort(-expected, kind="stable")[: np.count_nonzero(expected)]
    # A link that was found from both ends keeps its higher score.
    best = order[np.sort(np.unique(links[order], axis=0, return_index=True)[1])[:count]]
    return Suggestions(links[best].astype(np.int32), expected[best].astype(np.float64))
