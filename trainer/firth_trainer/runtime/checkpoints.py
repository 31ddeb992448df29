"""Periodic checkpoints of a run's weights, and resuming from them.

A checkpoint is one file: a line of JSON, then the arrays' bytes. It is named after the work directory
of the run that owns it, so a checkpoint without that directory is an orphan: its run has stopped.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from firth.arrays import Array
from firth.errors import InvalidRequest
from firth.storage.draft import Draft
from firth.storage.files import sync_path
from firth_trainer.runtime.flags import format_flag

SUFFIX = ".checkpoint"
# On a slow disk the interval grows, so that saving takes at most this share of the time.
MAX_SAVE_TIME_SHARE = 0.05

log = logging.getLogger(__name__)


class CheckpointOptions(NamedTuple):
    digest_fields: dict[str, Any]
    """The settings that a resumed run must share with the run that saved the checkpoint."""
    resume: bool
    restart: bool
    interval_seconds: float


class Checkpoint:
    def __init__(self, draft: Draft, options: CheckpointOptions) -> None:
        self.path = draft.work_directory.with_name(draft.work_directory.name + SUFFIX)
        self._draft, self._options = draft, options
        # "done" is the number of completed steps.
        self._header: dict[str, Any] = {"settings": options.digest_fields, "done": 0}

    def acquire(self) -> None:
        """Take over an orphaned checkpoint if `resume` is set and its settings match."""
        orphans = sorted(
            (p for p in self.path.parent.glob(f"*{SUFFIX}") if not p.with_suffix("").exists()),
            key=lambda path: self._find_conflict(path) is not None,
        )
        if orphans and not self._find_conflict(orphans[0]):
            self._header = _read_header(orphans.pop(0).rename(self.path))
        elif not orphans and self._options.resume:
            log.info("%s has no checkpoint; training from the start", self._draft.model_directory)
        if self._options.restart or not self.path.exists():
            for path in orphans:
                self._discard_checkpoint(path, self._find_conflict(path) or "is not the one in use")

    def _find_conflict(self, path: Path) -> str | None:
        """Return why this run cannot resume from `path`, or None if it can."""
        saved = _read_header(path)["settings"]
        if saved is None:
            return "is damaged"
        if not self._options.resume:
            return "is from an unfinished run, which --resume continues"
        changes = [
            f"{format_flag(name)} was {_format_value(saved.get(name))}, not {_format_value(value)}"
            for name, value in self._options.digest_fields.items()
            if saved.get(name) != value
        ]
        return f"has different settings: {', '.join(changes)}" if changes else None

    def _discard_checkpoint(self, path: Path, reason: str) -> None:
        """Delete `path` if `restart` is set. Otherwise raise `InvalidRequest` with `reason`."""
        name = f"{self._draft.model_directory}'s checkpoint at {_read_header(path)['share']:.0%}"
        if not self._options.restart:
            raise InvalidRequest(f"{name} {reason}; --restart discards it")
        log.warning("discarded %s", name)
        path.unlink()

    def check_corpus(self, digest: str, token_count: int, names: Sequence[str]) -> None:
        """Record the corpus. A resumed run reads it again, and must get the same `digest`."""
        if self._header["done"] and self._header["corpus"] != digest:
            self._discard_checkpoint(
                self.path,
                f"is from a different corpus: {self._header['names']} had"
                f" {self._header['tokens']:,} tokens, and the current text has {token_count:,}",
            )
            self._header["done"] = 0
        name_list = ", ".join(names[:3]) + ", …" * (len(names) > 3)
        self._header |= {"corpus": digest, "tokens": token_count, "names": name_list or "it"}

    def iterate_intervals(self, state: Sequence[Array], step_count: int) -> Iterator[Iterator[int]]:
        """Yield the remaining step indices, one interval at a time; save `state` between intervals.

        If the run is resumed, `state` is first overwritten with the checkpoint's arrays.
        """
        if self._header["done"]:
            self._restore_state(state, step_count)
        seconds = self._options.interval_seconds
        while True:
            yield self._iterate_steps(time.monotonic() + seconds, step_count)
            if self._header["done"] == step_count:
                return
            start_time = time.monotonic()
            self._save_state(state, step_count)
            seconds = max(
                self._options.interval_seconds,
                (time.monotonic() - start_time) / MAX_SAVE_TIME_SHARE,
            )

    def _iterate_steps(self, deadline: float, step_count: int) -> Iterator[int]:
        for step in range(self._header["done"], step_count):
            self._header["done"] = step + 1
            yield step
            if time.monotonic() > deadline:
                return

    def _save_state(self, state: Sequence[Array], step_count: int) -> None:
        header = self._header | {"steps": step_count, "share": self._header["done"] / step_count}
        temporary_path = self._draft.work_directory / SUFFIX
        with temporary_path.open("wb") as file:
            file.write(orjson.dumps(header) + b"\n")
            file.writelines(array.data for array in state)
        sync_path(temporary_path)
        temporary_path.replace(self.path)
        sync_path(self.path.parent)

    def _restore_state(self, state: Sequence[Array], step_count: int) -> None:
        with self.path.open("rb") as file:
            expected_size = len(file.readline()) + sum(array.nbytes for array in state)
            if expected_size != self.path.stat().st_size or step_count != self._header["steps"]:
                self._discard_checkpoint(self.path, "is damaged, or was written by another release")
                self._header["done"] = 0
                return
            for array in state:
                file.readinto(array.data)
        log.info("resuming from the checkpoint at %.0f%%", 100 * self._header["share"])


def _read_header(path: Path) -> dict[str, Any]:
    """Return the checkpoint's header. That of a damaged file has the settings None."""
    with path.open("rb") as file:
        try:
            return dict(orjson.loads(file.readline(1 << 20)))
        except ValueError, TypeError:
            return {"share": 0, "settings": None}


def _format_value(value: Any) -> str:
    return "the default" if value is None else str(value)


@contextmanager
def open_checkpoint(draft: Draft, options: CheckpointOptions) -> Iterator[Checkpoint]:
    """Yield the run's checkpoint. Its file is kept only if the block raises."""
    checkpoint = Checkpoint(draft, options)
    checkpoint.acquire()
    try:
        yield checkpoint
    except BaseException as error:
        if checkpoint.path.exists() and not isinstance(error, InvalidRequest):
            share = _read_header(checkpoint.path)["share"]
            log.warning("--resume continues from %.0f%%", 100 * share)
        raise
    checkpoint.path.unlink(missing_ok=True)
