"""Run a server on one core, and generate load with wrk on another."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

KEY = "benchmark"
CONNECTIONS = 16

# Each line of the file is a path, or a path, a tab and a body.
_WRK_SCRIPT = """
local requests, index = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("([^\\t]+)\\t?(.*)")
    requests[#requests + 1] = body == "" and wrk.format("GET", path) or wrk.format("POST", path, nil, body)
  end
end
function request() index = index % #requests + 1; return requests[index] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, e.status + e.connect + e.read + e.write + e.timeout))
end
"""


class LoadResult(NamedTuple):
    rate: float
    p99_ms: float
    failures: int


class Server(NamedTuple):
    process: psutil.Process
    http: httpx.Client
    work_directory: Path

    def start_load(
        self, requests: Sequence[str], seconds: int, connections: int = CONNECTIONS
    ) -> subprocess.Popen:
        (self.work_directory / "wrk.lua").write_text(_WRK_SCRIPT)
        (self.work_directory / "requests").write_text("\n".join(requests))
        core = str(max(os.sched_getaffinity(0)))
        flags = [
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout",
            "60s",
            "-H",
            f"Authorization: Bearer {KEY}",
        ]
        target = [
            "-s",
            self.work_directory / "wrk.lua",
            str(self.http.base_url),
            "--",
            self.work_directory / "requests",
        ]
        return subprocess.Popen(
            ["taskset", "-c", core, "wrk", *flags, *target], stdout=subprocess.PIPE, text=True
        )

    def run_load(self, requests: Sequence[str], seconds: int) -> LoadResult:
        result = wait_for_load(self.start_load(requests, seconds))
        assert not result.failures, f"{result.failures} requests failed"
        return result


def wait_for_load(wrk: subprocess.Popen) -> LoadResult:
    return LoadResult(*json.loads(wrk.communicate()[0].splitlines()[-1]))


def get_private_megabytes(process: psutil.Process) -> float:
    """Return the resident memory that no file backs, which workers cannot share."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


@contextmanager
def start_server(
    command: Sequence[object], work_directory: Path, pinned: bool = True
) -> Iterator[Server]:
    """Start `command` with a free port appended. If `pinned`, pin it to one core once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"FIRTH_API_KEYS": KEY, "OPENBLAS_NUM_THREADS": "1"}
    headers = {"authorization": f"Bearer {KEY}"}
    with (
        (work_directory / "server.log").open("wb") as log,
        psutil.Popen([*map(str, command), str(port)], env=environment, stderr=log) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
        ) as http,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    http.get("/readyz")
                    break
                time.sleep(0.02)
            for thread in process.threads() if pinned else ():
                os.sched_setaffinity(thread.id, {min(os.sched_getaffinity(0))})
            yield Server(process, http, work_directory)
        finally:
            process.terminate()
