"""The options of `firth train`. Their choices, help and checks come from the method registry."""

from dataclasses import fields
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from firth.arrays import Ints
from firth.errors import TooLarge
from firth.storage.manifest import MAX_DIM
from firth_trainer.kernels.sampling import compute_keep_probabilities
from firth_trainer.methods.counts import parse_columns
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.registry import BASKET_METHOD, DEFAULT_METHOD, METHODS
from firth_trainer.runtime.checkpoints import CheckpointOptions
from firth_trainer.settings import CorpusSettings, GroupingSettings, PathName

MAX_SOFTMAX_WORDS = 5000
# The default epochs suit a corpus of this size; a smaller corpus gets more, and a larger one fewer.
TUNED_TOKEN_COUNT, EPOCH_POWER = 17e6, 0.35
MIN_EPOCHS, MAX_EPOCHS = 3, 40
# In a small vocabulary every word is frequent, so the default `sample` would drop most tokens.
MIN_KEPT_SHARE = 0.5
# The settings that affect the trained vectors. Their names and order enter the digest that
# `--if-changed` compares with a stored version's, so both are part of the model format.
DIGEST_KEYS = (
    "text_field",
    "encoding",
    "subwords",
    "max_words",
    "method",
    "dim",
    "window",
    "negatives",
    "epochs",
    "lr",
    "sample",
    "loss",
    "weighting",
    "phrases",
    "polish",
    "min_count",
    "seed",
    "tokenizer",
    "keep_case",
    "keep_identifiers",
    "from_model",
    "cluster",
    "workers",
    "merges",
)
# These enter the digest only when set, so that the digests of earlier releases stay valid.
OPTIONAL_DIGEST_KEYS = ("skip_bad_records", "group_by", "order_by", "columns")
# The digest of an unset `merges`: its default in release 0.2.0.
UNSET_MERGES = 48
# A basket's items are shuffled, so this window spans most baskets and samples the larger ones.
BASKET_WINDOW = 50


def _list_methods_with_option(option: str) -> list[str]:
    return [name for name, spec in METHODS.items() if option in spec.options]


def _describe_default(name: str) -> str:
    defaults = (
        f"{spec.name} {spec.defaults[name]}" for spec in METHODS.values() if spec.defaults[name]
    )
    return f"Default: {', '.join(defaults)}."


def _get_grouping_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults for `group_by`: ids, and whole baskets as contexts unless they are ordered."""
    defaults: dict[str, Any] = {"tokenizer": "ids"}
    if options.get("order_by"):
        return defaults
    windowed_options = {"window", "sample", *METHODS[DEFAULT_METHOD].options}
    has_windowed_option = any(options.get(name) is not None for name in windowed_options)
    method = options.get("method", DEFAULT_METHOD if has_windowed_option else BASKET_METHOD)
    return defaults | ({"method": method} if method == BASKET_METHOD else {"window": BASKET_WINDOW})


class TrainSettings(GroupingSettings, CorpusSettings):
    method: Literal[*METHODS] = Field(  # type: ignore[valid-type]
        DEFAULT_METHOD,
        description=f"The training method; {BASKET_METHOD} by default for --group-by.",
    )
    dim: int | None = Field(
        None, ge=1, le=MAX_DIM, description=f"The vector dimension. {_describe_default('dim')}"
    )
    window: int | None = Field(
        None,
        ge=1,
        le=1000,
        description=f"Context words on each side. {_describe_default('window')}",
    )
    negatives: int = Field(11, ge=1, le=1000, description="Negative samples for each positive one.")
    epochs: int | None = Field(
        None, ge=1, le=10_000, description="Passes over the corpus. Default: by its size."
    )
    lr: float | None = Field(
        None, gt=0, description="The initial learning rate. Default: by method."
    )
    sample: float | None = Field(
        None, ge=0, le=1, description="Subsample words above this frequency; 0 keeps all."
    )
    loss: Literal["negative", "softmax"] = Field(
        "negative",
        description=f"Negative sampling, or the exact objective for up to {MAX_SOFTMAX_WORDS} words.",
    )
    weighting: Literal["ppmi", "raw"] = Field(
        "ppmi",
        description=f"The weighting of counts. For {', '.join(_list_methods_with_option('weighting'))}.",
    )
    columns: list[str] | None = Field(
        None,
        min_length=1,
        max_length=MAX_DIM,
        description="The context words, separated by commas, or a file of them."
        f" For {', '.join(_list_methods_with_option('columns'))}. Default: the most frequent.",
    )
    polish: bool = Field(
        True,
        description="Add context vectors, centre, whiten and, with subwords, smooth."
        f" For {', '.join(_list_methods_with_option('polish'))}.",
    )
    seed: int = Field(
        0, ge=0, description="The random seed. With --threads 1, runs are bit-identical."
    )
    if_changed: bool = Field(
        False, description="Do nothing if the newest version has this text and these settings."
    )
    from_model: PathName | None = Field(
        None, description="Add the words of the corpus to this trained or imported model."
    )
    resume: bool = Field(False, description="Resume from the checkpoint of an unfinished run.")
    restart: bool = Field(False, description="Discard a checkpoint that is not resumed.")
    checkpoint_seconds: float = Field(120, ge=0, description="The time between checkpoints.")
    cluster: str | None = Field(
        None, min_length=1, description="Train on Ray: local, or a cluster's address."
    )
    workers: int | None = Field(
        None, ge=1, le=1024, description="With --cluster. Default: one for each node."
    )
    merges: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="With --cluster, merges of the workers' updates per epoch. Default: 1.5 x workers.",
    )

    @field_validator("columns", mode="before")
    @classmethod
    def _parse_columns(cls, value: Any, info: ValidationInfo) -> Any:
        if value is not None and info.data.get("dim"):
            raise ValueError("the number of columns is the dimension; omit --dim")
        return parse_columns(value, info.data.get("encoding", "utf-8"))

    @model_validator(mode="after")
    def _check_cluster_options(self) -> Self:
        if self.cluster and (
            self.phrases or self.from_model or self.group_by or self.loss == "softmax"
        ):
            raise ValueError(
                "--cluster cannot be combined with --phrases, --from, --group-by or --loss softmax"
            )
        if not self.cluster and {"workers", "merges"} & self.model_fields_set:
            raise ValueError(
                "--workers and --merges require --cluster; on one machine, use --threads"
            )
        return self

    @model_validator(mode="after")
    def _check_window_options(self) -> Self:
        if not METHODS[self.method].defaults["window"] and (self.window or self.sample):
            raise ValueError(
                f"--method {self.method} takes a whole line as the context; omit --window and --sample"
            )
        return self

    @property
    def digest_fields(self) -> dict[str, Any]:
        keys = (*DIGEST_KEYS, *(key for key in OPTIONAL_DIGEST_KEYS if getattr(self, key)))
        keys += ("embedding_dim",) * (self.embedding_dim is not None)
        return {key: getattr(self, key) for key in keys} | {
            "cluster": bool(self.cluster),
            "merges": self.merges or UNSET_MERGES,
        }

    @property
    def checkpoint_options(self) -> CheckpointOptions:
        return CheckpointOptions(
            self.digest_fields, self.resume, self.restart, self.checkpoint_seconds
        )

    @model_validator(mode="before")
    @classmethod
    def _apply_dependent_defaults(cls, options: Any) -> Any:
        if options.get("group_by"):
            options = _get_grouping_defaults(options) | options
        spec = METHODS.get(str(options.get("method")))
        return {"subwords": "off", **options} if spec and not spec.has_subwords else options

    @field_validator(*{option for spec in METHODS.values() for option in spec.options})
    @classmethod
    def _check_method_accepts(cls, value: Any, info: ValidationInfo) -> Any:
        """Reject an option that the method would ignore."""
        methods = _list_methods_with_option(info.field_name or "")
        method = info.data.get("method", methods[0])
        if value is not None and method not in methods:
            choices = " or ".join(filter(None, (", ".join(methods[:-1]), methods[-1])))
            raise ValueError(f"this option is only for --method {choices}, not {method}")
        return value


def resolve_hyperparameters(settings: TrainSettings, counts: Ints) -> Hyperparameters:
    """Fill in the method's defaults, adapted to a corpus with the word counts `counts`."""
    if settings.loss == "softmax" and len(counts) > MAX_SOFTMAX_WORDS:
        raise TooLarge(
            f"--loss softmax expects at most {MAX_SOFTMAX_WORDS:,} words, got"
            f" {len(counts):,}; use --max-words {MAX_SOFTMAX_WORDS}, or omit --loss"
        )
    defaults: dict[str, Any] = dict(METHODS[settings.method].defaults)
    if settings.columns:
        defaults["dim"] = len(settings.columns)
    if defaults["epochs"] > 1:
        epochs = defaults["epochs"] * (TUNED_TOKEN_COUNT / counts.sum()) ** EPOCH_POWER
        defaults["epochs"] = round(np.clip(epochs, MIN_EPOCHS, MAX_EPOCHS))
    while (
        np.average(compute_keep_probabilities(counts, defaults["sample"]), weights=counts)
        < MIN_KEPT_SHARE
    ):
        defaults["sample"] *= 2
    values = {field.name: getattr(settings, field.name) for field in fields(Hyperparameters)}
    return Hyperparameters(
        **values | {name: value for name, value in defaults.items() if values[name] is None}
    )
