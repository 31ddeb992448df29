"""The callback through which long jobs report progress. Only the command line displays it."""

from collections.abc import Callable
from typing import NamedTuple


class Status(NamedTuple):
    stage: str
    done: float = 0
    total: float | None = None
    unit: str = ""
    loss: float | None = None


type Progress = Callable[[Status], None]


def ignore_progress(_: Status) -> None:
    """Discard the status."""
