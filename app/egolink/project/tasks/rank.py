from egolink.embed.large.settings import RankTarget, RankTraining
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    target: RankTarget
    embedding: RankTraining = RankTraining()
