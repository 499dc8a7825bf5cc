"""The settings of a project that ranks the candidates of one relation."""

from egolink.predict.candidates.settings import CandidateTarget, ExplanationSettings, NetworkSettings
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    inapplicable = ("publish_predictions", "cluster", "compare_rules", "sampler")

    target: CandidateTarget
    network: NetworkSettings = NetworkSettings()
    explanation: ExplanationSettings = ExplanationSettings()
