"""The options of `firth coverage`."""

from pydantic import Field

from firth_trainer.settings import GroupingSettings


class CoverageSettings(GroupingSettings):
    k: int = Field(20, ge=0, description="How many unknown words to list.")


class CoverageCommandSettings(CoverageSettings):
    fail_under: float = Field(
        0,
        ge=0,
        le=1,
        description="Exit with status 1 if coverage is below this share, such as 0.95.",
    )
