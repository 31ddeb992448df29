"""Run two workers under checked traffic while faults occur in rotation. Exit with 1 on a failure."""

import argparse
import itertools
import random
import resource
import shutil
import sys
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import httpx

import firth
import firth_trainer
from benchmarks.faults import FAULTS, list_workers
from benchmarks.harness import FIRTH_COMMAND, get_data_path, open_workspace, print_table
from benchmarks.load import Server, get_private_megabytes, start_server
from benchmarks.serving import ROUTE_PARAMETERS, TrafficGenerator

CLIENT_COUNT, WORKER_COUNT = 4, 2
FAULT_SECONDS, PAUSE_SECONDS, MAX_RECOVERY_SECONDS = 3, 2, 5

type Case = tuple[dict, object]  # Arguments of `httpx.Client.request`, and the expected reply.


def prepare_model(source: Path | None, directory: Path) -> firth.Model:
    """Copy the model `source` to `directory`, or else import the web vectors there."""
    if source:
        return firth.load(shutil.copytree(source, directory))
    return firth_trainer.import_vectors(get_data_path("pretrained/web-343k.bin"), directory)


def _read_reply(response: httpx.Response) -> dict:
    return {**response.json(), "model": None}  # Swaps change only the version's number.


def _record_cases(server: Server, traffic: TrafficGenerator) -> list[Case]:
    """Return mixed requests, with the replies that the server gives before any fault."""
    requests = [
        {"method": "GET", "url": f"/v1/{route}", "params": query}
        for route in ROUTE_PARAMETERS
        for query in traffic.sample_queries(route, 100)
    ]
    for _ in range(10):
        words = [query["word"] for query in traffic.sample_queries("vector", 100)]
        batch = {"queries": [*words, words[0] + "ish"], "encoding_format": "base64"}
        requests.append({"method": "POST", "url": "/v1/vector/batch", "json": batch})
    return [
        (request, _read_reply(server.http.request(**request).raise_for_status()))
        for request in requests
    ]


def _run_client(server: Server, cases: list[Case], counts: Counter, stop: threading.Event) -> None:
    """Send requests until `stop`. Retry a broken connection once, as HTTP clients do."""
    options = {"base_url": server.http.base_url, "headers": server.http.headers}
    with httpx.Client(**options, timeout=30, trust_env=False) as client:
        while not stop.is_set():
            request, expected = random.choice(cases)
            for outcome in ("retried", "failed"):
                try:
                    response = client.request(**request)
                except httpx.TransportError:
                    counts[outcome] += 1
                    continue
                if response.status_code == 200:
                    counts["correct" if _read_reply(response) == expected else "wrong"] += 1
                else:
                    counts["429" if response.status_code == 429 else "failed"] += 1
                break


def _wait_for_recovery(server: Server, started_count: int) -> float:
    """Return the seconds until `started_count` workers have started and a heavy upload succeeds."""
    start_time, log = time.monotonic(), server.work_directory / "server.log"
    body = b'{"queries": [%s"plum"], "k": 1000}' % (b'"plum",' * 20) + b" " * 500_000
    while (seconds := time.monotonic() - start_time) < 60:
        if log.read_bytes().count(b"Application startup complete") >= started_count:
            response = server.http.post(
                "/v1/neighbors", content=body, headers={"connection": "close"}
            )
            if response.is_success:
                return time.monotonic() - start_time
        time.sleep(0.1)
    return seconds


def run_soak_test(server: Server, traffic: TrafficGenerator, seconds: int) -> bool:
    """Print the results, and return whether they meet the targets."""
    _wait_for_recovery(server, started_count := WORKER_COUNT)
    cases, stop = _record_cases(server, traffic), threading.Event()
    counters = [Counter() for _ in range(CLIENT_COUNT)]
    clients = [
        threading.Thread(target=_run_client, args=(server, cases, counts, stop), daemon=True)
        for counts in counters
    ]
    for client in clients:
        client.start()
    recoveries, megabytes, deadline = defaultdict(list), [], time.monotonic() + seconds
    for fault in itertools.cycle(FAULTS):
        if time.monotonic() > deadline:
            break
        with fault(server):
            is_kill = fault.__name__ == "kill_worker"
            time.sleep(0 if is_kill else FAULT_SECONDS)
        started_count += is_kill
        recoveries[fault.__name__].append(_wait_for_recovery(server, started_count))
        time.sleep(PAUSE_SECONDS)
        megabytes.append(max(map(get_private_megabytes, list_workers(server))))
    stop.set()
    for client in clients:
        client.join()
    counts = sum(counters, Counter())
    fifths = itertools.batched(megabytes, -(-len(megabytes) // 5), strict=False)
    rows = [
        [f"Requests: {outcome}", f"{counts[outcome]:,}"]
        for outcome in ("correct", "wrong", "failed", "429", "retried")
    ]
    rows += [
        [f"Slowest of {len(s)} recoveries: {name}, s", max(s)] for name, s in recoveries.items()
    ]
    peaks = ", ".join(f"{max(fifth):.0f}" for fifth in fifths)
    rows.append(["Largest worker's private memory in each part of the run, MB", peaks])
    print_table(f"Soak test of {seconds} s", ["Check", "Result"], rows)
    slowest_recovery = max(map(max, recoveries.values()))
    return not (counts["wrong"] or counts["failed"] or slowest_recovery > MAX_RECOVERY_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--model", type=Path, help="an existing import of the web vectors")
    arguments = parser.parse_args()
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard_limit), hard_limit))
    with open_workspace() as directory:
        traffic = TrafficGenerator(prepare_model(arguments.model, directory / "models/web"))
        command = [*FIRTH_COMMAND, "serve", directory / "models", "--workers", WORKER_COUNT]
        with start_server([*command, "--port"], directory, pinned=False) as server:
            is_passed = run_soak_test(server, traffic, arguments.seconds)
    sys.exit(not is_passed)


if __name__ == "__main__":
    main()
