from egolink.predict.pairs.settings import PairPredictorSettings, PairTarget
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    target: PairTarget
    predictor: PairPredictorSettings = PairPredictorSettings()  # type: ignore[assignment]

    def relations_read(self) -> dict[str, tuple[str, ...]]:
        return {"target.vectors": (self.target.vectors,) if self.target.vectors else ()}
