"""The registry of optional parts. The blocklist is not among them: it belongs to the model."""

from typing import Any

from firth.parts.affect import AFFECT
from firth.parts.contexts import CONTEXTS
from firth.parts.dictionary import DICTIONARY
from firth.parts.encoder import ENCODER
from firth.parts.lm.model import LANGUAGE_MODEL
from firth.parts.neighbors import NEIGHBORS
from firth.parts.spec import PartSpec
from firth.parts.synonyms import SYNONYMS
from firth.parts.texts import TEXTS
from firth.parts.topics import TOPICS
from firth.parts.wordnet import WORDNET

_SPECS: list[PartSpec[Any]] = [
    AFFECT,
    CONTEXTS,
    DICTIONARY,
    ENCODER,
    LANGUAGE_MODEL,
    NEIGHBORS,
    SYNONYMS,
    TEXTS,
    TOPICS,
    WORDNET,
]
PARTS = {spec.name: spec for spec in _SPECS}
