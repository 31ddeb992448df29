"""Input sources: files, directories, globs, standard input, URLs and archives."""

import glob
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from firth.errors import BadFile
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, parse_path
from firth_trainer.readers.archives import is_archive, is_visible, open_archive, split_member_path
from firth_trainer.readers.streams import Source as Source
from firth_trainer.readers.streams import compute_expansion_limit, translate_read_errors
from firth_trainer.runtime.progress import Progress

STDIN = "-"


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def expand_path(name: str, model_directory: Path) -> list[Path]:
    """Return the sorted files of a path, directory or glob, except those in `model_directory`."""
    path = parse_path(name)
    if (path.exists() and not path.is_dir()) or split_member_path(path)[1]:
        return [path]
    pattern = glob.escape(str(path)) if path.exists() else str(path)
    matches = [Path(match) for match in glob.glob(pattern, recursive=True)]  # noqa: PTH207
    if not matches:
        raise BadFile(f"no such file: {name}")
    files = {match for match in matches if not match.is_dir()} | {
        descendant
        for match in matches
        for descendant in match.rglob("*")
        if descendant.is_file() and is_visible(descendant.relative_to(match))
    }
    paths = [file for file in files if not file.resolve().is_relative_to(model_directory.resolve())]
    if not paths:
        raise BadFile(f"{name} contains no files")
    return sorted(paths)


def open_sources(path: Path, stack: ExitStack) -> list[Source]:
    """Return a source for the file `path`, or one for each member that it names in an archive."""
    path, member = split_member_path(parse_path(path))
    return _open_file(str(path), path, member, stack)


def _open_file(name: str, path: Path, member: str, stack: ExitStack) -> list[Source]:
    if is_archive(name):
        return open_archive(name, path, member, stack)
    with translate_read_errors(name):
        size = path.stat().st_size if path.is_file() else None
    return [
        Source(name, size, lambda: path.open("rb"), compute_expansion_limit(size) if size else None)
    ]


def _split_member_url(url: str) -> tuple[str, str]:
    """Split the URL `ARCHIVE/MEMBER` into the archive's URL and the member, which may be empty."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise BadFile("cannot download a URL whose host is malformed") from error
    segments = parts.path.split("/")
    for end, segment in enumerate(segments[:-1], 1):
        if is_archive(segment):
            archive_url = parts._replace(path="/".join(segments[:end])).geturl()
            return archive_url, unquote("/".join(segments[end:]))
    return url, ""


def _open_stdin() -> IO[bytes]:
    return open(sys.stdin.fileno(), "rb", closefd=False)


@contextmanager
def find_sources(
    names: Sequence[StrPath], draft: Draft, progress: Progress
) -> Iterator[list[Source]]:
    """Yield the sources of all `names`, except the model's files. URLs are downloaded first."""
    # Expanded first, so that a missing file is reported before any download starts.
    local_paths = {
        name: expand_path(name, draft.model_directory)
        for name in map(str, names)
        if name != STDIN and not is_url(name)
    }
    with ExitStack() as stack:
        sources = []
        for name in map(str, names):
            if name == STDIN:
                sources.append(Source("standard input", None, _open_stdin))
            elif is_url(name):
                from firth_trainer.readers.download import download_file, redact_url

                url, member = _split_member_url(name)
                download_file(url, path := draft.work_directory / uuid4().hex, progress)
                sources += _open_file(redact_url(url), path, member, stack)
            else:
                for path in local_paths[name]:
                    sources += open_sources(path, stack)
        yield sources
