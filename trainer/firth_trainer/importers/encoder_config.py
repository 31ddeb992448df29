"""Translation of sentence-transformers' configuration files. What is not supported is refused by name."""

import logging
import re
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath
from typing import Any, get_args

import numpy as np

from firth.arrays import Floats
from firth.errors import BadFile
from firth.formats.arrays import load_tensors
from firth.formats.base import Cursor
from firth.parts.pooling import Activation, EncoderConfig, PoolingMode
from firth_trainer.importers.encoder_files import (
    PREFIX,
    EncoderFiles,
    HubFiles,
    RepositoryNotFound,
)
from firth_trainer.readers.sources import open_sources

MODULES_FILE = "modules.json"

# In the order in which their results are concatenated.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}

log = logging.getLogger(__name__)


def find_declaring_files(files: EncoderFiles) -> EncoderFiles | None:
    """Return the files that declare the pooling: `files`, or the repository that they were exported from."""
    if files.find_file(MODULES_FILE) or files.find_file("1_Pooling/config.json"):
        return files
    origin = str(files.read_json("config.json").get("_name_or_path"))
    name = PurePosixPath(files.source.partition("@")[0]).name.lower().removesuffix("-onnx")
    # Under another name, the origin is the base model of a fine-tuned one.
    if isinstance(files, HubFiles) and re.fullmatch(rf"[\w-]+/{re.escape(name)}", origin.lower()):
        with suppress(RepositoryNotFound):
            if (origin_files := HubFiles(PREFIX + origin)).find_file(MODULES_FILE):
                return origin_files
    log.warning(
        "%s has no %s that declares its pooling; using the mean", files.source, MODULES_FILE
    )
    return None


def _check_value(files: EncoderFiles, name: str, value: object, supported: tuple[Any, ...]) -> None:
    if value not in supported:
        expected = " or ".join(map(str, supported))
        raise BadFile(f"{files.source}: {name} {value!r} is not supported; expected {expected}")


def _list_modules(files: EncoderFiles) -> list[tuple[str, PurePosixPath]]:
    """Return the class name and directory of each module after the Transformer."""
    entries = files.read_json(MODULES_FILE, is_required=False)
    if not entries:
        return [("Pooling", PurePosixPath("1_Pooling"))]
    # A class of another package is the model's own code, even if its name is a standard one.
    names = [re.sub(r"^sentence_transformers\.(.*\.)?", "", entry["type"]) for entry in entries]
    _check_value(files, "the first module", names[0], ("Transformer",))
    _check_value(files, "the second module", "".join(names[1:2]), ("Pooling",))
    for name in names[2:]:
        _check_value(files, "the module", name, ("Dense", "Normalize"))
    return [
        (name, PurePosixPath(entry["path"])) for name, entry in zip(names, entries, strict=True)
    ][1:]


def _parse_modes(files: EncoderFiles, pooling: dict[str, Any]) -> list[str]:
    flags = [key for key in pooling if key.startswith("pooling_mode_") and pooling[key]]
    for flag in flags:
        _check_value(files, "the pooling", flag, tuple(_POOLING_FLAGS))
    declared = pooling.get("pooling_mode") or [m for f, m in _POOLING_FLAGS.items() if f in flags]
    modes = [declared] if isinstance(declared, str) else declared or ["mean"]
    for mode in modes:
        _check_value(files, "the pooling", mode, get_args(PoolingMode.__value__))
    return modes


def _read_dense(files: EncoderFiles, directory: PurePosixPath) -> tuple[str, Floats]:
    """Return a Dense module's activation, and its matrix with the bias as the last column."""
    config = files.read_json(str(directory / "config.json"))
    activation = re.sub(r"^torch\..*\.", "", config.get("activation_function", "Tanh"))
    _check_value(files, "the Dense activation", activation, get_args(Activation.__value__))
    _check_value(files, "Dense's use_residual", config.get("use_residual", False), (False,))
    for key in ("module_input_name", "module_output_name"):
        _check_value(files, f"Dense's {key}", config.get(key), (None, "sentence_embedding"))
    if not (path := files.find_file(str(directory / "model.safetensors"))):
        raise BadFile(
            f"{files.source}: the Dense module has no {directory}/model.safetensors, and loading a"
            " PyTorch pickle can run arbitrary code; save the model again with sentence-transformers"
        )
    with ExitStack() as stack, open_sources(path, stack)[0].open() as stream:
        tensors = load_tensors(Cursor(stream))
    weights = tensors["linear.weight"]
    bias = tensors.get("linear.bias", np.zeros(len(weights), np.float32))
    return activation, np.column_stack([weights, bias])


def _read_prompt(files: EncoderFiles) -> str:
    config = files.read_json("config_sentence_transformers.json", is_required=False)
    _check_value(files, "model_type", config.get("model_type"), (None, "SentenceTransformer"))
    _check_value(files, "truncate_dim", config.get("truncate_dim"), (None,))
    prompts, default_name = config.get("prompts") or {}, config.get("default_prompt_name")
    if default_name:
        _check_value(files, "default_prompt_name", default_name, tuple(prompts))
        return str(prompts[default_name] or "")
    if named_prompts := {name: prompt for name, prompt in prompts.items() if prompt}:
        log.warning(
            "%s has no default prompt; start each text with one of %r", files.source, named_prompts
        )
    return ""


def read_encoder_config(
    files: EncoderFiles, position_count: int
) -> tuple[EncoderConfig, dict[int, Floats]]:
    """Return the declared configuration, and the weights of each Dense layer by its index."""
    (_, pooling_directory), *modules = _list_modules(files)
    pooling = files.read_json(str(pooling_directory / "config.json"))
    transformer = files.read_json("sentence_bert_config.json", is_required=False)
    tokenizer = files.read_json("tokenizer_config.json", is_required=False)
    _check_value(files, "truncation_side", tokenizer.get("truncation_side", "right"), ("right",))
    # Texts are always normalized in the end, and words keep their lengths.
    while modules and modules[-1][0] == "Normalize":
        modules.pop()
    dense = {
        i: _read_dense(files, path) for i, (name, path) in enumerate(modules) if name == "Dense"
    }
    declared_length = transformer.get("max_seq_length") or tokenizer.get("model_max_length")
    config = EncoderConfig.model_validate(
        {
            "lowercase": transformer.get("do_lower_case", False),
            "prompt": _read_prompt(files),
            "include_prompt": pooling.get("include_prompt", True),
            "max_text_pieces": min(declared_length or position_count, position_count),
            "modes": _parse_modes(files, pooling),
            "layers": [dense[i][0] if i in dense else "Normalize" for i in range(len(modules))],
        }
    )
    return config, {i: weights for i, (_, weights) in dense.items()}
