"""What egolink.toml may say."""

from typing import Literal

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from egolink.embed.large.settings import RankTarget, RankTraining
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
    target: Target | RankTarget
    predictor: PredictorSettings = PredictorSettings()
    embedding: SerializeAsAny[Training] = Field(default={}, validate_default=True)

    @field_validator("target", mode="before")
    @classmethod
    def _target_of_its_task(cls, table: object) -> Target | RankTarget:
        ranks = isinstance(table, dict) and table.get("task") == "rank"
        return (RankTarget if ranks else Target).model_validate(table)

    @field_validator("embedding", mode="before")
    @classmethod
    def _training_for_the_task(cls, table: object, info: ValidationInfo) -> Training:
        return (RankTraining if isinstance(info.data.get("target"), RankTarget) else Training).model_validate(table)

    service: ServiceSettings | None = None
