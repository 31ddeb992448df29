"""The workers as Ray actors. A dead worker is replaced, and its recorded calls are replayed."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from firth.errors import FirthError, TrainingFailed
from firth.extras import require_extra
from firth_trainer.distributed.shards import Shard
from firth_trainer.distributed.worker import Worker
from firth_trainer.methods.settings import TrainSettings

LOCAL = "local"
# Consecutive attempts at one call.
MAX_ATTEMPTS = 3

# Takes a worker and its index, starts one of its methods, and returns Ray's reference to the result.
type Call = Callable[[Any, int], Any]

log = logging.getLogger(__name__)


@contextmanager
def connect_cluster(address: str) -> Iterator[Any]:
    """Yield the connected `ray` module. An existing connection is reused and left open."""
    # Ray reads these on import. The last two restrict a local cluster to loopback and to its owner.
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == LOCAL:
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    with require_extra("ray", "--cluster"):
        import ray

    if ray.is_initialized():
        yield ray
        return
    options = {"include_dashboard": False} if address == LOCAL else {}
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise TrainingFailed(
            f"cannot connect to the Ray cluster {address}: {_get_last_line(error)}"
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def list_usable_nodes(ray: Any) -> list[str]:
    """Return the ids of the live nodes that have CPUs, or of all live nodes if none has."""
    alive = [node for node in ray.nodes() if node["Alive"]]
    with_cpus = [node for node in alive if node["Resources"].get("CPU")]
    return sorted(node["NodeID"] for node in with_cpus or alive)


def _get_last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2]


class WorkerPool:
    def __init__(
        self, ray: Any, shards_by_worker: list[list[Shard]], settings: TrainSettings
    ) -> None:
        self.ray, self._shards_by_worker, self._settings = ray, shards_by_worker, settings
        # A worker that reserved CPUs could wait for ever on a cluster that has lost a node.
        # One that reserves nothing at all is put on a random node, whatever its affinity.
        self._actor_class = ray.remote(num_cpus=0, memory=1 << 20)(Worker)
        self._workers = [self.start_worker(index) for index in range(len(shards_by_worker))]
        self._history: list[Call] = []
        self.replaced_count = 0

    def __len__(self) -> int:
        return len(self._workers)

    def start_worker(self, index: int) -> Any:
        """Start worker `index`. Workers are assigned to nodes round-robin."""
        nodes, strategies = list_usable_nodes(self.ray), self.ray.util.scheduling_strategies
        strategy = strategies.NodeAffinitySchedulingStrategy(nodes[index % len(nodes)], soft=True)
        return self._actor_class.options(scheduling_strategy=strategy).remote(
            index, self._shards_by_worker[index], self._settings
        )

    def call_and_record(self, call: Call) -> Iterator[Any]:
        """Run `call_all`, and record `call` to be replayed on replacement workers."""
        yield from self.call_all(call)
        self._history.append(call)

    def call_all(self, call: Call) -> Iterator[Any]:
        """Start `call` on every worker, and yield the results in worker order."""
        references = [call(worker, index) for index, worker in enumerate(self._workers)]
        for index in range(len(self)):
            yield self._wait_for_result(index, call, references.pop(0))

    def _wait_for_result(self, index: int, call: Call, reference: Any) -> Any:
        """Return the result of `call`, replacing the worker and retrying if it dies."""
        pending, errors = [reference], self.ray.exceptions
        for _ in range(MAX_ATTEMPTS):
            try:
                return self.ray.get(pending)[-1]
            except errors.RayTaskError as error:
                if isinstance(error.cause, FirthError):
                    raise error.cause from None
                raise TrainingFailed(f"worker {index} failed: {_get_last_line(error)}") from error
            except (errors.RayActorError, errors.ObjectLostError, errors.OutOfMemoryError) as error:
                reason = _get_last_line(error)
            log.warning("lost worker %d; starting a replacement", index)
            self.ray.kill(self._workers[index])
            self._workers[index] = self.start_worker(index)
            self.replaced_count += 1
            pending = [step(self._workers[index], index) for step in (*self._history, call)]
        raise TrainingFailed(
            f"worker {index} died {MAX_ATTEMPTS} times ({reason}); check that every node has this"
            " release of Firth, and enough memory for its workers"
        )

    def stop_workers(self) -> None:
        for worker in self._workers:
            self.ray.kill(worker)
