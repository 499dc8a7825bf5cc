"""Deduce facts over a knowledge graph, predict links, and test whether either is any good."""

from egolink.api import Result, deduce, predict, run, study, train
from egolink.errors import EgolinkError, InputError

__all__ = ["EgolinkError", "InputError", "Result", "deduce", "predict", "run", "study", "train"]
