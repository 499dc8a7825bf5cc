"""RDF2Vec (Ristoski and Paulheim, 2016): word2vec, with walks through the graph as its sentences."""

import numpy as np
from gensim.models import Word2Vec

from egolink.embed.fit import Fit, State
from egolink.embed.walks import ENDED, draw_walks

DIMENSIONS = 100


def train_on_walks(fit: Fit) -> State:
    training, settings, random = fit.training, fit.training.walks, fit.random(0)
    entities, size = len(fit.graph.entities), training.dimensions or DIMENSIONS
    words = [str(token) for token in range(entities + len(fit.graph.relations))]
    walks = random.permutation(draw_walks(fit.graph, settings, random))
    model = Word2Vec(
        [[words[token] for token in walk.tolist() if token != ENDED] for walk in walks],
        vector_size=size,
        sg=int(settings.architecture == "skip-gram"),
        window=settings.window,
        negative=settings.negatives,
        epochs=training.epochs,
        min_count=1,
        seed=int(random.integers(2**31)),
        workers=1,  # With more, the result would depend on their timing.
    )
    tokens = np.array(model.wv.index_to_key, np.intp)
    vectors, contexts = np.zeros((2, len(words), size), np.float32)
    vectors[tokens], contexts[tokens] = model.wv.vectors, model.syn1neg
    weights = {"entity": vectors[:entities], "relation": vectors[entities:], "context": contexts[:entities]}
    return State(fit, fit.steps, weights)
