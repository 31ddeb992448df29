"""Supervision of worker processes that share one listening socket.

Each worker has a pipe to the supervisor. Its heartbeats carry its metrics, so the workers share no
files, and the end of the pipe tells either side that the other has exited.
"""

import logging
import multiprocessing
import queue
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

import uvicorn

from firth.errors import ServerError
from firth_service.metrics import Metrics, MetricsSnapshot, merge_snapshots

HEARTBEAT_SECONDS = 0.25
# Long enough that a worker importing modules on a loaded machine is not treated as hung.
HEARTBEAT_TIMEOUT_SECONDS = 30
MIN_RESTART_SECONDS, MAX_RESTART_SECONDS = 0.25, 4

log = logging.getLogger(__name__)


class SupervisorLink:
    """A worker's end of the pipe."""

    def __init__(self, pipe: Connection, server: uvicorn.Server, metrics: Metrics) -> None:
        self._pipe, self._server, self._metrics = pipe, server, metrics
        self._lock = threading.Lock()
        metrics.fetch_server_snapshot = lambda: self.send_heartbeat(is_scrape=True)
        threading.Thread(target=self._send_heartbeats, name="heartbeat", daemon=True).start()

    def _send_heartbeats(self) -> None:
        while True:
            self.send_heartbeat()
            time.sleep(HEARTBEAT_SECONDS)

    def send_heartbeat(self, is_scrape: bool = False) -> MetricsSnapshot:
        """Report this worker's metrics and return them, or all workers' if `is_scrape`."""
        with self._lock:
            snapshot = self._metrics.take_snapshot()
            try:
                self._pipe.send((self._server.started, snapshot, is_scrape))
                if is_scrape:
                    snapshot = self._pipe.recv()
            except OSError, EOFError:  # The supervisor was killed, so release the port.
                self._server.should_exit = True
            return snapshot


class Worker:
    """The supervisor's record of a worker process."""

    def __init__(self, target: Callable[..., None], listener: socket.socket) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, worker_pipe = context.Pipe()
        self.process = context.Process(target=target, args=(listener, worker_pipe))
        with worker_pipe:
            self.process.start()
        self.snapshot, self.is_ready, self.is_stopping = MetricsSnapshot(), False, False

    def stop(self) -> None:
        self.is_stopping = True
        self.process.terminate()


class Supervisor:
    """Keeps `worker_count` processes running `target(listener, pipe)`."""

    def __init__(
        self, target: Callable[..., None], listener: socket.socket, worker_count: int
    ) -> None:
        self._target, self._listener, self._worker_count = target, listener, worker_count
        self._workers: list[Worker] = []
        self._outdated_workers: list[Worker] = []  # Those that a SIGHUP has yet to replace.
        self._exited_snapshot = MetricsSnapshot()
        self._lock = threading.Lock()
        # Signal numbers, and workers that have exited. A signal handler may call `put`.
        self._events = queue.SimpleQueue[int | Worker]()
        self._next_start_time, self._restart_seconds = 0.0, MIN_RESTART_SECONDS

    def run(self) -> None:
        """Supervise until SIGINT or SIGTERM. Raise `ServerError` if no worker can start."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._events.put(number))
        try:
            while True:
                self._reconcile_workers()
                with suppress(queue.Empty):
                    event = self._events.get(timeout=HEARTBEAT_SECONDS)
                    if isinstance(event, Worker):
                        self._handle_exit(event)
                    elif event == signal.SIGHUP:
                        log.info("replacing the workers, one at a time")
                        self._outdated_workers = list(self._workers)
                    else:
                        return
        finally:
            # While any process holds the socket, new connections wait instead of being refused.
            self._listener.close()
            for worker in self._workers:
                worker.stop()
            while self._workers:
                if isinstance(event := self._events.get(), Worker):
                    self._handle_exit(event)

    def _reconcile_workers(self) -> None:
        """Start the missing workers, and stop an outdated one once its replacement is ready."""
        active = [worker for worker in self._workers if not worker.is_stopping]
        outdated = [worker for worker in self._outdated_workers if worker in active]
        if outdated and sum(worker.is_ready for worker in active) > self._worker_count:
            outdated[0].stop()
        elif time.monotonic() >= self._next_start_time:
            for _ in range(self._worker_count + bool(outdated) - len(active)):
                try:
                    worker = Worker(self._target, self._listener)
                except OSError as error:
                    self._handle_failed_start(str(error))
                    return
                with self._lock:
                    self._workers.append(worker)
                threading.Thread(target=self._monitor_worker, args=[worker], daemon=True).start()

    def _monitor_worker(self, worker: Worker) -> None:
        """Receive the heartbeats of `worker` until it exits, and kill it if they stop."""
        with worker.pipe, suppress(OSError, EOFError):
            while worker.pipe.poll(HEARTBEAT_TIMEOUT_SECONDS):
                worker.is_ready, worker.snapshot, is_scrape = worker.pipe.recv()
                if is_scrape:
                    with self._lock:
                        snapshots = [self._exited_snapshot, *(w.snapshot for w in self._workers)]
                    worker.pipe.send(merge_snapshots(snapshots))
            worker.process.kill()
        self._events.put(worker)

    def _handle_exit(self, worker: Worker) -> None:
        worker.process.join(HEARTBEAT_TIMEOUT_SECONDS)
        worker.process.kill()
        with self._lock:  # Keep the worker's counters, but not its gauges.
            counters = MetricsSnapshot(worker.snapshot.totals)
            self._exited_snapshot = merge_snapshots([self._exited_snapshot, counters])
            self._workers.remove(worker)
        if worker.is_stopping:
            return
        reason = f"worker {worker.process.pid} exited with status {worker.process.exitcode}"
        if worker.is_ready:
            log.warning("%s; replacing it", reason)
            self._restart_seconds = MIN_RESTART_SECONDS
        else:
            self._handle_failed_start(reason)

    def _handle_failed_start(self, reason: str) -> None:
        """Retry with exponential backoff, unless retries keep failing and no worker is serving."""
        is_serving = any(worker.is_ready for worker in self._workers)
        if self._restart_seconds == MAX_RESTART_SECONDS and not is_serving:
            raise ServerError(f"no worker can start: {reason}; see the log above")
        log.error("a worker failed to start: %s; retrying in %g s", reason, self._restart_seconds)
        self._next_start_time = time.monotonic() + self._restart_seconds
        self._restart_seconds = min(2 * self._restart_seconds, MAX_RESTART_SECONDS)
