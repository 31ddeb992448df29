"""The base model and the settings that `firth train --from` starts with."""

from typing import Any

from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel, open_model
from firth.parts.encoder import ENCODER
from firth_trainer.methods.registry import METHODS
from firth_trainer.methods.result import CONTEXTS_FILE
from firth_trainer.methods.settings import TrainSettings

# An update inherits both groups from its base, and may override only the second.
FIXED_OPTIONS = (
    "method",
    "dim",
    "subwords",
    "loss",
    "polish",
    "phrases",
    "tokenizer",
    "keep_case",
    "keep_identifiers",
)
OVERRIDABLE_OPTIONS = ("window", "negatives", "min_count")
TRAINING_OPTIONS = ("method", "window", "negatives", "epochs", "lr", "sample", "loss", "polish")


def has_weights(model: LoadedModel) -> bool:
    """Return whether `model` has the weights to continue training. If not, it is adapted."""
    return model.version.has_array(CONTEXTS_FILE)


def load_base_model(options: dict[str, Any]) -> tuple[LoadedModel, TrainSettings]:
    """Return the version that `from_model` names, and `options` merged with its settings."""
    base = open_model(TrainSettings.parse({"from_model": options["from_model"]}).from_model or "")
    if has_weights(base):
        base_settings = base.manifest.details["settings"]
        fixed = {name: base_settings[name] for name in FIXED_OPTIONS}
        defaults = {name: base_settings[name] for name in OVERRIDABLE_OPTIONS}
    else:
        _check_adaptable(base, options)
        fixed, defaults = _get_adaptation_options(base)
    base.version.verify_checksums(base.manifest.files)
    settings = TrainSettings.parse(
        defaults | fixed | options | {"from_model": base.version.directory.resolve()}
    )
    for name, value in fixed.items():
        if getattr(settings, name) != value:
            raise InvalidRequest(
                f"{name}: expected {value!r} as in {base.name},"
                f" got {getattr(settings, name)!r}; an update cannot change it",
                name,
            )
    return base, settings


def _check_adaptable(base: LoadedModel, options: dict[str, Any]) -> None:
    spec = METHODS.get(base.manifest.method)
    reasons = {
        "it was copied with --serving-only; start from the original": spec and spec.update_vectors,
        "its encoder already embeds every word": base.has_part(ENCODER),
        "its dimensions are counts of named words; train it again on all the text": base.dimensions,
    }
    for reason, applies in reasons.items():
        if applies:
            raise InvalidRequest(
                f"from_model: cannot continue training {base.name}; {reason}", "from_model"
            )
    for name in TRAINING_OPTIONS:
        if options.get(name) is not None:
            raise InvalidRequest(
                f"{name}: does not apply, since {base.name} is adapted without training; omit it",
                name,
            )


def _get_adaptation_options(base: LoadedModel) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the options that `base` fixes, and those that it sets by default."""
    tokenizer, scheme = base.tokenizer, base.manifest.subwords
    fixed: dict[str, Any] = {"dim": base.manifest.dim, "phrases": base.phrases is not None}
    # An import has no tokenizer of its own, so it takes the corpus's.
    if tokenizer.kind != "imported":
        fixed |= {
            "tokenizer": tokenizer.kind,
            "keep_case": tokenizer.keep_case,
            "keep_identifiers": tokenizer.keep_identifiers,
        }
    return fixed, {"subwords": f"{scheme.shortest}-{scheme.longest}" if scheme else "off"}
