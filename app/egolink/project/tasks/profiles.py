"""The settings of a project that classifies by measurements over a network."""

from egolink.predict.profiles.settings import NetworkTraining, ProfileSettings, ProfileTarget
from egolink.project.settings import CommonSettings


class Settings(CommonSettings):
    inapplicable = ("compare_rules",)

    target: ProfileTarget
    profiles: ProfileSettings = ProfileSettings()
    embedding: NetworkTraining = NetworkTraining()

    def relations_read(self) -> dict[str, tuple[str, ...]]:
        sets = self.profiles.sets
        return {"profiles.measurements": (self.profiles.measurements,), "profiles.sets": (sets,) if sets else ()}
