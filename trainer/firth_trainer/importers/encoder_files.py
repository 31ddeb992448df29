"""The files of an encoder, in a directory or in a repository of the Hugging Face Hub."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, override

import orjson

from firth.errors import BadFile, FirthError
from firth.extras import require_extra
from firth.storage.model_directory import parse_path

PREFIX = "hf:"


class RepositoryNotFound(BadFile):
    """The Hub has no such repository, or denies access to it."""


class EncoderFiles:
    """The files of a directory. `revision` is the commit, if it is known."""

    def __init__(self, source: str, directory: Path, revision: str | None = None) -> None:
        self.source, self.revision, self._directory = source, revision, directory

    def find_file(self, filename: str) -> Path | None:
        """Return the path of `filename`, downloaded if necessary, or None if there is no such file."""
        relative_path = PurePosixPath(filename)
        if relative_path.is_absolute() or ".." in relative_path.parts or "\0" in filename:
            raise BadFile(f"{self.source} refers to {filename!r}, which is outside its directory")
        return self._fetch_file(str(relative_path))

    def _fetch_file(self, filename: str) -> Path | None:
        path = self._directory / filename
        return path if path.is_file() else None

    def require_file(self, filename: str) -> Path:
        if path := self.find_file(filename):
            return path
        raise BadFile(f"{self.source} has no {filename}, which the encoder needs")

    def read_json(self, filename: str, is_required: bool = True) -> Any:
        """Return the contents of `filename`, or an empty object if an optional file is absent."""
        path = self.require_file(filename) if is_required else self.find_file(filename)
        try:
            return orjson.loads(path.read_text("utf-8-sig")) if path else {}
        except (OSError, ValueError) as error:
            raise BadFile(f"{self.source}: cannot read {filename} as JSON ({error})") from error


class HubFiles(EncoderFiles):
    """The files of one commit. Its listing is cached, so an absent file is known offline too."""

    def __init__(self, source: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        with require_extra("transformer", "an encoder"):
            import huggingface_hub as hub
            from huggingface_hub.utils import disable_progress_bars
        self._repository, _, revision = source.removeprefix(PREFIX).partition("@")
        with _translate_hub_errors(source), disable_progress_bars():
            directory = Path(
                hub.snapshot_download(
                    self._repository, revision=revision or None, allow_patterns="config.json"
                )
            )
            listing = hub.get_cached_repo_tree(self._repository, revision=directory.name)
        super().__init__(source, directory, directory.name)
        self._filenames = {file.path for file in listing}

    @override
    def _fetch_file(self, filename: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        if filename not in self._filenames:
            return None
        with _translate_hub_errors(self.source):
            return Path(hf_hub_download(self._repository, filename, revision=self.revision))


@contextmanager
def _translate_hub_errors(source: str) -> Iterator[None]:
    from huggingface_hub.errors import RepositoryNotFoundError

    try:
        yield
    except FirthError:
        raise
    except Exception as error:  # The Hub's client and its transports share no exception type.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        error_class = RepositoryNotFound if isinstance(error, RepositoryNotFoundError) else BadFile
        raise error_class(f"cannot download {source}: {reason}") from error


def open_encoder_files(source: str) -> EncoderFiles:
    directory = parse_path(source.removeprefix(PREFIX))
    return EncoderFiles(source, directory) if directory.is_dir() else HubFiles(source)
