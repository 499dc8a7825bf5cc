from egolink.predict.candidates.settings import CandidateTarget, ExplanationSettings, NetworkSettings
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    target: CandidateTarget
    network: NetworkSettings = NetworkSettings()
    explanation: ExplanationSettings = ExplanationSettings()
