"""What egolink.toml may say, whatever the task."""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field

from egolink.embed.settings import Training
from egolink.errors import InputError
from egolink.graph.wording import RelationSpec, Section
from egolink.predict.settings import PredictorSettings
from egolink.project import tasks
from egolink.project.options import Options, checked
from egolink.project.service_settings import ServiceSettings

TASKS = tuple(module.name for module in pkgutil.iter_modules(tasks.__path__))


class Rules(Section):
    file: str
    output: str = "deduced"


class CommonSettings(Options):
    inapplicable: ClassVar[tuple[str, ...]] = ()
    """Options that mean nothing to the task. They are refused, never ignored."""

    format_version: Literal[1]
    title: str
    inherit: str | None = None
    demo: str | None = None
    """The data to use when none is given: a file of the project, or the name of a generator in `egolink.demo`."""

    rules: Rules | None = None
    relations: dict[str, RelationSpec] = Field(default_factory=dict)
    target: Any
    """Each task says what it holds."""
    predictor: PredictorSettings = PredictorSettings()
    embedding: Training = Training()
    service: ServiceSettings | None = None

    def relations_read(self) -> dict[str, tuple[str, ...]]:
        """The relations that the task reads, by the key that names them."""
        return {"predictor.documented": self.predictor.documented, "predictor.deduced": self.predictor.deduced}


def settings_of(task: str) -> type[CommonSettings]:
    return importlib.import_module(f"{tasks.__name__}.{task}").Settings


def read_settings(content: Mapping[str, Any], place: str) -> CommonSettings:
    target = content.get("target")
    task = target.get("task", "classify") if isinstance(target, dict) else "classify"
    if task not in TASKS:
        raise InputError(f"{place}: target.task: no such task. Choose from {', '.join(TASKS)}.")
    return checked(settings_of(task), content, place)
