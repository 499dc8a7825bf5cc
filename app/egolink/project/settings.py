"""What egolink.toml may say."""

from typing import Literal

from egolink.embed.settings import Training
from egolink.graph.wording import RelationSpec, Section
from egolink.predict.settings import PredictorSettings, Target
from egolink.project.options import Options
from egolink.project.service_settings import ServiceSettings


class Rules(Section):
    file: str
    output: str = "deduced"


class Settings(Options):
    format_version: Literal[1]
    title: str
    inherit: str | None = None
    demo: str | None = None
    """The data to use when none is given: a file of the project, or the name of a generator in `egolink.demo`."""

    rules: Rules | None = None
    relations: dict[str, RelationSpec] = {}
    target: Target
    predictor: PredictorSettings = PredictorSettings()
    embedding: Training = Training()
    service: ServiceSettings | None = None
