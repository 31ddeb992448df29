"""Named pretrained vectors: download, checksum verification and caching."""

import hashlib
import os
from pathlib import Path

from filelock import FileLock

from firth.errors import BadFile
from firth.storage.files import get_cache_directory
from firth_trainer.runtime.progress import Progress

MIRROR = "https://github.com/RaRe-Technologies/gensim-data/releases/download"

# The MD5 sums are those that gensim-data publishes.
PRETRAINED_CHECKSUMS = {
    "word2vec-google-news-300": "a5e5354d40acb95f9ec66d5977d140ef",
    "glove-wiki-gigaword-100": "40ec481866001177b8cd4cb0df92924f",
    "glove-wiki-gigaword-300": "29e9329ac2241937d55b852e8284e89b",
    "glove-twitter-100": "b04f7bed38756d64cf55b58ce7e97b15",
    "fasttext-wiki-news-subwords-300": "de2bb3a20c46ce65c9c131e1ad9a77af",
}


def _has_valid_checksum(path: Path, name: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return digest.hexdigest() == PRETRAINED_CHECKSUMS[name]


def fetch_pretrained(name: str, progress: Progress) -> Path:
    """Return the path of the cached file, downloading it if it is missing or corrupt."""
    path = get_cache_directory() / f"{name}.gz"
    try:
        if not _has_valid_checksum(path, name):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                # Another process may have downloaded it while this one waited for the lock.
                if not _has_valid_checksum(path, name):
                    _download_pretrained(name, path, progress)
    except OSError as error:
        raise BadFile(
            f"cannot use the cache {path.parent}: {error.strerror}; set FIRTH_CACHE to another directory"
        ) from error
    return path


def _download_pretrained(name: str, path: Path, progress: Progress) -> None:
    """Download to a partial file, which a later run resumes, and rename it once it is verified."""
    from firth_trainer.readers.download import download_file, redact_url

    url = f"{os.environ.get('FIRTH_MIRROR', MIRROR).rstrip('/')}/{name}/{name}.gz"
    partial_path = path.with_suffix(".partial")
    download_file(url, partial_path, progress, is_immutable=True)
    if not _has_valid_checksum(partial_path, name):
        partial_path.unlink()
        raise BadFile(f"{redact_url(url)} does not match the published checksum; try again")
    partial_path.replace(path)
