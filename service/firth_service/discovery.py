"""Discovery of the models under the paths of `firth serve`, and their check at startup."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from firth.errors import InvalidRequest, MissingExtra, UnknownModel
from firth.loaded_model import open_newest_model, open_verified_model
from firth.pins import locate_version
from firth.storage.manifest import MANIFEST_FILE
from firth.storage.model_directory import Pin, list_versions, parse_reference, split_version
from firth_service.validation import is_transient, preload_parts


class ModelLocation(NamedTuple):
    directory: Path
    pin: Pin | None


def parse_location(serve_path: str) -> ModelLocation:
    """Return the absolute path and the pin in an argument of `firth serve`.

    Symlinks are not resolved, so a link keeps its own name and its target can be swapped.
    """
    path, pin = parse_reference(serve_path)
    return ModelLocation(Path(os.path.normpath(path.absolute())), pin)


def _has_versions(directory: Path) -> bool:
    directory.stat()  # `list_versions` would report an I/O error as an empty directory.
    return any((directory / str(n) / MANIFEST_FILE).exists() for n in list_versions(directory))


def _list_model_directories(path: Path) -> list[Path]:
    """Return `path` if it is a model, or else the models in it."""
    if _has_versions(path):
        return [path]
    directories = []
    for directory in sorted(path.iterdir()):
        try:
            if not directory.name.startswith(".") and _has_versions(directory):
                directories.append(directory)
        except OSError as error:  # Unless transient, a lost+found or a model being deleted.
            if is_transient(error):
                directories.append(directory)
    return directories


def find_models(paths: Sequence[str]) -> dict[str, ModelLocation]:
    """Return the location of each model by name. A path that cannot be listed has no models."""
    locations: dict[str, ModelLocation] = {}
    for serve_path in paths:
        with suppress(OSError):
            path, pin = parse_location(serve_path)
            for directory in _list_model_directories(path):
                location = ModelLocation(directory, pin)
                first_directory = locations.setdefault(directory.name, location).directory
                if first_directory.resolve() != directory.resolve():
                    raise InvalidRequest(
                        f"the models {first_directory} and {directory} have the same name;"
                        " rename one"
                    )
    return locations


def check_models(paths: Sequence[str], default_reference: str | None) -> None:
    """Raise the error that would keep a server from answering with the configured models."""
    for path in paths:
        if not find_models([path]) or split_version(path)[1]:
            locate_version(path)
    locations = find_models(paths)
    if default_reference and default_reference not in locations:
        name, _ = split_version(default_reference)
        if name not in locations:
            raise UnknownModel(
                f"default model: expected one of {', '.join(locations)}, got {default_reference!r}"
            )
        locate_version(locations[name].directory.parent / default_reference)
    errors: list[Exception] = []
    # The workers verify the checksums.
    open_version = partial(open_verified_model, max_file_bytes=0)
    model_count = 0
    for name, (directory, pin) in locations.items():
        try:
            if model := open_newest_model(directory, pin, open_version, errors.append):
                model_count += 1
                preload_parts(model)
        except MissingExtra as error:
            raise MissingExtra(f"cannot serve {name}: {error}") from None
        except Exception as error:  # The workers log it, and serve the other models.
            errors.append(error)
    if not model_count:
        raise errors[0] if errors else UnknownModel(f"no model to serve in {', '.join(paths)}")
