"""The options of `firth compare`."""

from pydantic import Field

from firth.queries.base import Word
from firth_trainer.settings import PathName, Settings

MAX_LISTED_CHANGES = 10_000


class CompareSettings(Settings):
    k: int = Field(20, ge=1, le=MAX_LISTED_CHANGES, description="How many changed words to list.")
    word: Word | None = Field(None, description="Show this word only, whether or not it changed.")
    include_noise: bool = Field(
        False, description="Fill the list with words whose change does not stand out from noise."
    )
    report: PathName | None = Field(None, description="Write an HTML page with maps to this file.")
    force: bool = Field(False, description="Overwrite an existing report.")
