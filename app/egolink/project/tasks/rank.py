"""The settings of a project that ranks links."""

from egolink.embed.large.settings import RankTarget, RankTraining
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    inapplicable = ("publish_predictions", "cluster", "compare_rules")

    target: RankTarget
    embedding: RankTraining = RankTraining()
