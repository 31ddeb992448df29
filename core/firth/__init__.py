"""Word embeddings: open a model with `load`, or reach a running service with `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firth.api.client import AsyncClient, Client
    from firth.api.model import Model, load
    from firth.errors import (
        BadFile,
        DamagedModel,
        FirthError,
        InvalidRequest,
        MissingExtra,
        MissingPart,
        NotReady,
        Overloaded,
        ServerError,
        TooLarge,
        TrainingFailed,
        Unauthorized,
        UnknownModel,
        UnknownWord,
    )
    from firth.results import (
        Affect,
        Correction,
        Embeddings,
        Entries,
        Entry,
        ExpandedTerm,
        Expansion,
        Input,
        NextWords,
        Ngram,
        Perplexity,
        Point,
        Projection,
        Ranking,
        Relations,
        Scored,
        Senses,
        Similarity,
        Spelling,
        Token,
        Vector,
        WeightedWord,
    )
    from firth.study_results import Association, Contexts, ContextWord, Topic, Topics

__all__ = [
    "Affect",
    "Association",
    "AsyncClient",
    "BadFile",
    "Client",
    "ContextWord",
    "Contexts",
    "Correction",
    "DamagedModel",
    "Embeddings",
    "Entries",
    "Entry",
    "ExpandedTerm",
    "Expansion",
    "FirthError",
    "Input",
    "InvalidRequest",
    "MissingExtra",
    "MissingPart",
    "Model",
    "NextWords",
    "Ngram",
    "NotReady",
    "Overloaded",
    "Perplexity",
    "Point",
    "Projection",
    "Ranking",
    "Relations",
    "Scored",
    "Senses",
    "ServerError",
    "Similarity",
    "Spelling",
    "Token",
    "TooLarge",
    "Topic",
    "Topics",
    "TrainingFailed",
    "Unauthorized",
    "UnknownModel",
    "UnknownWord",
    "Vector",
    "WeightedWord",
    "load",
]


def __getattr__(name: str) -> Any:
    """Import a name on first use: `firth --help` needs no NumPy, and a local model no httpx."""
    for module_name in ("errors", "results", "study_results", "api.model", "api.client"):
        if name in __all__ and hasattr(module := import_module(f"firth.{module_name}"), name):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'firth' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
