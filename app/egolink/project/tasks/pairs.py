"""The settings of a project that classifies pairs."""

from egolink.predict.pairs.settings import PairPredictorSettings, PairTarget
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    inapplicable = ("publish_predictions", "compare_rules")

    target: PairTarget
    predictor: PairPredictorSettings = PairPredictorSettings()  # type: ignore[assignment]

    def relations_read(self) -> dict[str, tuple[str, ...]]:
        return {"target.vectors": (self.target.vectors,) if self.target.vectors else ()}
