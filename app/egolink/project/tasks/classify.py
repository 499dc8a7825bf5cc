from egolink.predict.settings import Target
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    target: Target
