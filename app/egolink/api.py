"""The commands as Python functions. Each imports its work when called."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

if TYPE_CHECKING:
    import pandas as pd


class Choices(TypedDict, total=False):
    """The options of the command line. Those not listed here, such as accounts, go into egolink.toml."""

    project: str | Path
    data: str | Path | Sequence[str | Path]
    endpoint: str
    update_endpoint: str
    graph: str | Sequence[str]
    out: str | Path
    seed: int
    engine: Literal["duckdb", "pydatalog"]
    model: str | Sequence[str]
    sampler: str | Sequence[str]
    epochs: int


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: list[str]

    @property
    def metrics(self) -> dict[str, Any]:
        return json.loads((self.folder / "metrics.json").read_text(encoding="utf-8"))

    def table(self, name: str) -> "pd.DataFrame":
        """One of the folder's CSV files, such as `deduced`, `predictions` or `study`."""
        import pandas as pd

        return pd.read_csv(self.folder / f"{name}.csv", keep_default_na=False, na_values=[""])


def _perform(command: str, choices: Choices, *arguments: object) -> Result:
    from egolink.pipeline import stages
    from egolink.pipeline.choices import choose

    project, options = choose(choices, like_last_run=command == "predict")
    return Result(options.out, getattr(stages, command)(project, options, *arguments))


def run(**choices: Unpack[Choices]) -> Result:
    """Deduce, train, evaluate and predict."""
    return _perform("run", choices)


def deduce(**choices: Unpack[Choices]) -> Result:
    """Extract facts, apply the rules, and publish what they add."""
    return _perform("deduce", choices)


def train(**choices: Unpack[Choices]) -> Result:
    """Train on the updated store, evaluate and predict."""
    return _perform("train", choices)


def study(**choices: Unpack[Choices]) -> Result:
    """Compare graphs, models and samplers."""
    return _perform("study", choices)


def predict(saved_model: str | Path | None = None, **choices: Unpack[Choices]) -> Result:
    """Score new entities with a saved model, by default the one in `out`."""
    return _perform("predict", choices, Path(saved_model) if saved_model else None)
