"""Shared helpers that locate data, run Firth and its peers as subprocesses, and print tables."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

FIRTH_COMMAND = (sys.executable, "-m", "firth_cli")

# Some machines set these for old OpenBLAS builds. They slow NumPy, and with it the peers.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)

# A child inherits its parent's peak RSS, so a small intermediate process starts the command.
_PEAK_MEMORY_SCRIPT = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]);"
    "print('\\n', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
)


def get_data_path(name: str) -> Path:
    path = Path(os.environ.get("FIRTH_DATA", ""), name)
    if not path.exists():
        sys.exit(
            f"{path} is missing; set FIRTH_DATA to the directory that docs/benchmarks.md describes"
        )
    return path


def get_peer_python() -> str:
    """Return the interpreter that FIRTH_PEER_PYTHON names. Exit if there is none."""
    python = os.environ.get("FIRTH_PEER_PYTHON", "")
    if not shutil.which(python):
        sys.exit(
            f"FIRTH_PEER_PYTHON: expected a Python interpreter, got {python!r};"
            " run `make peers` and set it to .venv-peers/bin/python"
        )
    return python


def build_peer_command(module: str) -> tuple[str, ...]:
    return get_peer_python(), "-m", f"benchmarks.peers.{module}"


class CommandResult(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str


def run_command(*command: object, stdin: str | None = None) -> CommandResult:
    """Run `command`, and return its wall time, peak memory and stdout. Exit if it fails."""
    started = time.perf_counter()
    argv = list(map(str, command))
    process = subprocess.run(
        [sys.executable, "-ISc", _PEAK_MEMORY_SCRIPT, *argv],
        input=stdin,
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"{' '.join(argv)} failed:\n{process.stderr[-2000:]}")
    output, _, peak = process.stdout.rstrip().rpartition("\n")
    return CommandResult(
        seconds, int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output.strip()
    )


def call_peer(job: str, *arguments: object):
    """Return the result of `job`, a function of `benchmarks.peers.jobs`, run in the peer's process."""
    stdin = json.dumps(arguments, default=os.fspath)
    return json.loads(run_command(*build_peer_command("jobs"), job, stdin=stdin).output)


@contextmanager
def open_workspace(output_directory: Path | None = None) -> Iterator[Path]:
    if output_directory:
        output_directory.mkdir(parents=True, exist_ok=True)
        yield output_directory
    else:
        with tempfile.TemporaryDirectory(prefix="firth-benchmark-") as directory:
            yield Path(directory)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        cells = (f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
