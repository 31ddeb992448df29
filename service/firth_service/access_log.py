"""JSON logs, one object per line on standard error. They never contain a query's text.

A thread writes the lines, so a slow, full or closed standard error neither blocks nor fails a request.
"""

import atexit
import logging
import os
import select
import sys
import threading
import time
import traceback
from collections import deque
from datetime import UTC, datetime
from functools import cache
from typing import Any, override

import orjson

MAX_QUEUED_LINES = 20_000
WRITE_INTERVAL_SECONDS, EXIT_TIMEOUT_SECONDS = 0.02, 1


def _encode_entry(level: str, fields: dict[str, Any]) -> bytes:
    entry = {"time": datetime.now(UTC), "level": level, **fields}
    return orjson.dumps(entry, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)


class LogWriter:
    """A bounded queue of lines for standard error. It drops, and later reports, what does not fit."""

    def __init__(self) -> None:
        self._lines: deque[bytes] = deque()
        self._dropped_count, self._is_exiting = 0, False
        self._has_lines = threading.Event()
        self._thread = threading.Thread(target=self._write_until_exit, name="log", daemon=True)
        # If the process started without standard error, descriptor 2 may be some other file.
        if sys.stderr:
            self._thread.start()
            atexit.register(self._flush_at_exit)

    def enqueue_line(self, line: bytes) -> None:
        if len(self._lines) < MAX_QUEUED_LINES:
            self._lines.append(line)
        else:
            self._dropped_count += 1
        if not self._has_lines.is_set():
            self._has_lines.set()

    def _write_until_exit(self) -> None:
        while self._lines or not self._is_exiting:
            self._has_lines.wait()
            if not self._is_exiting:
                time.sleep(WRITE_INTERVAL_SECONDS)  # Lines accumulate, and share a system call.
                self._has_lines.clear()
            while self._lines:
                self._write_chunk()
            if self._is_exiting:
                self._has_lines.set()

    def _write_chunk(self) -> None:
        """Write whole lines of up to `PIPE_BUF` bytes, which no other worker's write can split."""
        chunk = self._lines.popleft()
        while self._lines and len(chunk) + len(self._lines[0]) <= select.PIPE_BUF:
            chunk += self._lines.popleft()
        try:
            while chunk:
                chunk = chunk[os.write(2, chunk) :]
        except OSError:
            self._dropped_count += chunk.count(b"\n")
            return
        if self._dropped_count and not self._lines:
            message = f"dropped {self._dropped_count} log lines: standard error did not accept them"
            self._dropped_count = 0
            self.enqueue_line(_encode_entry("warning", {"message": message}))

    def _flush_at_exit(self) -> None:
        self._is_exiting = True
        self._has_lines.set()
        self._thread.join(EXIT_TIMEOUT_SECONDS)


_get_writer = cache(LogWriter)


def log_request(fields: dict[str, Any]) -> None:
    """Log an entry directly: `logging` would take a quarter of a short request's time."""
    _get_writer().enqueue_line(_encode_entry("info", fields))


class JsonHandler(logging.Handler):
    @override
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"message": record.getMessage().encode(errors="replace").decode()}
        if request_id := getattr(record, "request_id", None):
            fields["request_id"] = request_id
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote a query, so only its type and traceback are logged.
            fields["exception"] = record.exc_info[0].__name__
            fields["traceback"] = traceback.format_tb(record.exc_info[2])
        _get_writer().enqueue_line(_encode_entry(record.levelname.lower(), fields))


def configure_logging() -> None:
    """Send this process's log records and warnings to standard error as JSON."""
    logging.basicConfig(handlers=[JsonHandler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("firth_service", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
