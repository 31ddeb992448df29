"""Progress and notices, on standard error: a bar on a terminal, and a few lines anywhere else."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, override

from firth import Model
from firth_cli.output import escape_controls
from firth_trainer.runtime.progress import Progress, Status

SECONDS_PER_LINE = 10


def print_notice(message: str) -> None:
    print(escape_controls(message), file=sys.stderr)


class _NoticeHandler(logging.Handler):
    @override
    def emit(self, record: logging.LogRecord) -> None:
        print_notice(record.getMessage())


class _SignalHandler:
    """Raises `SystemExit` on a signal, so that the stack unwinds and drafts are removed.

    An exception inside a compiler callback is discarded, so each progress report raises it again.
    """

    _status = 0

    def __call__(self, signal_number: int, _: object) -> None:
        self._status = 128 + signal_number
        sys.unraisablehook = lambda _: None
        self.exit_if_signalled()

    def exit_if_signalled(self) -> None:
        if self._status:
            sys.exit(self._status)


class _ProgressReporter:
    def __init__(self, bar: Any, signal_handler: _SignalHandler) -> None:
        self._signal_handler = signal_handler
        self._bar, self._task = bar, bar and bar.add_task("", statistics="", total=None)
        self._stage, self._start_time, self._print_time = "", 0.0, time.monotonic()
        self._initial_done = 0.0

    def __call__(self, status: Status) -> None:
        self._signal_handler.exit_if_signalled()
        now = time.monotonic()
        if status.stage != self._stage:
            self._stage, self._start_time, self._initial_done = status.stage, now, status.done
            if self._bar:
                self._bar.remove_task(self._task)
                self._task = self._bar.add_task(status.stage, statistics="", total=status.total)
        statistics = _format_statistics(
            status, status.done - self._initial_done, now - self._start_time
        )
        if self._bar:
            self._bar.update(self._task, completed=status.done, statistics=statistics)
        elif now - self._print_time > SECONDS_PER_LINE:
            self._print_time = now
            print_notice(f"{status.stage}: {statistics}" if statistics else status.stage)


def _format_statistics(status: Status, done: float, seconds: float) -> str:
    """Format the progress, given the amount `done` in `seconds`, excluding a resumed run's start."""
    if not (done > 0 and seconds):
        return ""
    rate = done / seconds
    remaining = status.total and timedelta(seconds=round(max(status.total - status.done, 0) / rate))
    items = (
        status.total and f"{status.done / status.total:.0%}",
        status.unit and f"{rate / 1e6:.2f}M {status.unit}/s",
        status.total and f"{remaining} left",
        status.loss and f"loss {status.loss:.3f}",
    )
    return ", ".join(item for item in items if isinstance(item, str) and item)


@contextmanager
def report_progress() -> Iterator[Progress]:
    """Print log messages, exit cleanly on signals, and yield a progress callback."""
    handler, loggers = (
        _NoticeHandler(),
        [logging.getLogger(name) for name in ("firth", "firth_trainer")],
    )
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    signal_handler = _SignalHandler()
    previous_handlers = {
        signal_number: signal.signal(signal_number, signal_handler)
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        if sys.stderr.isatty():
            from rich import console, progress

            columns = "{task.description}", progress.BarColumn(), "{task.fields[statistics]}"
            terminal = console.Console(stderr=True, markup=False, highlight=False)
            with progress.Progress(
                *columns, console=terminal, transient=True, redirect_stdout=False
            ) as bar:
                yield _ProgressReporter(bar, signal_handler)
        else:
            yield _ProgressReporter(None, signal_handler)
    finally:
        signal_handler.exit_if_signalled()
        for signal_number, previous in previous_handlers.items():
            signal.signal(signal_number, previous)
        for logger in loggers:
            logger.removeHandler(handler)


def run_pipeline(pipeline: Callable[[Progress], Model]) -> None:
    """Run `pipeline` with a progress display, then print the version that it published."""
    with report_progress() as progress:
        model = pipeline(progress)
    print_model(model)


def print_model(model: Model) -> None:
    print(f"{model.name}: {len(model):,} words, {model.dim} dimensions")
