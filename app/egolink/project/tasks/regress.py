"""The settings of a project that mines patterns and regresses on them."""

from egolink.datalog.mining.settings import Mining
from egolink.predict.numeric.settings import NumericTarget
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    inapplicable = ("publish_predictions", "cluster", "compare_rules", "model", "sampler", "epochs")

    target: NumericTarget
    mining: Mining

    def relations_read(self) -> dict[str, tuple[str, ...]]:
        named = self.target.model_dump(include={"structures", "aliases", "chosen"}, exclude_none=True)
        return {f"target.{key}": (relation,) for key, relation in named.items()}
