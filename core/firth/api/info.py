"""The description of a model that `info` and `/v1/models` return."""

from typing import TypedDict

from firth.loaded_model import LoadedModel
from firth.parts.blocklist import BLOCKLIST
from firth.parts.registry import PARTS
from firth.search.embedding import get_embedding_dim
from firth.search.filtering import has_blocklist, list_column_names
from firth.storage.model_directory import list_versions

# What describes a run of any method. Other settings may be unused, or hold paths and addresses.
TRAINING_KEYS = ("tokens", "min_count", "window", "epochs", "lr", "sample", "format", "refined")


class Info(TypedDict):
    """OpenAI's model object, with Firth's additional fields."""

    id: str
    object: str
    created: int
    owned_by: str
    name: str
    version: int
    versions: list[int]
    content_id: str
    """The name that pins this version's text embeddings, such as `wiki@3f9c1a7e`."""
    words: int
    dim: int
    embedding_dim: int
    """The dimension of text embeddings."""
    method: str
    training: dict[str, str | int | float]
    """The main settings of the run that made the vectors, and its token count."""
    subwords: str | None
    parts: list[str]
    affect: dict[str, float] | None
    """The held-out correlation on each scale."""
    lm: str | None
    """The type of its language model."""
    index: str
    recall: dict[str, float]
    dimensions: list[str] | None
    """The context word of each dimension, for a `counts` model; empty for a blocked one."""


def describe_model(model: LoadedModel) -> Info:
    manifest, scheme, index = model.manifest, model.manifest.subwords, model.manifest.index
    run = manifest.details | manifest.details.get("settings", {})
    return {
        "id": model.name,
        "object": "model",
        "created": manifest.created,
        "owned_by": "firth",
        "name": model.version.model_name,
        "version": model.version.number,
        "versions": list_versions(model.version.model_directory),
        "content_id": model.content_id,
        "words": manifest.words,
        "dim": manifest.dim,
        "embedding_dim": get_embedding_dim(model),
        "method": manifest.method,
        "training": {key: run[key] for key in TRAINING_KEYS if run.get(key)},
        "subwords": f"{scheme.shortest}-{scheme.longest}" if scheme else None,
        "parts": sorted(
            manifest.parts.keys() - {BLOCKLIST.name}
            | ({BLOCKLIST.name} if has_blocklist(model) else set())
        ),
        **{  # type: ignore[typeddict-item]
            name: manifest.parts.get(name, {}).get(spec.info_key)
            for name, spec in PARTS.items()
            if spec.info_key
        },
        "index": index.kind if index else "exact",
        "recall": index.recall.model_dump() if index else {"words": 1.0, "analogies": 1.0},
        "dimensions": list_column_names(model),
    }
