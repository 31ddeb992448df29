"""Prometheus metrics. Each worker counts in memory, and the supervisor sums the workers' counts."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.utils import floatToGoString

from firth.errors import FirthError, UnknownWord
from firth.queries.base import Outcome

LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
# Each counter's description and label names.
COUNTERS = {
    "firth_requests": ("Requests answered; 499 if abandoned.", ["route", "method", "status"]),
    "firth_words": (
        "Input words, by the source of their vector; `unknown` words had none.",
        ["model", "source"],
    ),
    "firth_rejected_versions": ("Versions rejected as damaged.", ["model"]),
}


@dataclass
class MetricsSnapshot:
    """The metrics of one or more workers. A key of `totals` is a name followed by label values."""

    totals: dict[tuple[str | int, ...], float] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)

    def collect(self) -> Iterator[Metric]:
        """Yield the metric families, as a collector of `prometheus_client` does."""
        for name, (description, label_names) in COUNTERS.items():
            counter = CounterMetricFamily(name, description, labels=label_names)
            for labels, total in self._select_totals(name):
                counter.add_metric(labels, total)
            yield counter
        latency = HistogramMetricFamily(
            "firth_request_seconds", "Request latency.", labels=["route"]
        )
        bounds = [*map(floatToGoString, LATENCY_BUCKETS), "+Inf"]
        for (route,), seconds in self._select_totals("latency_sum"):
            counts = (self.totals.get(("latency_bucket", route, i), 0) for i in range(len(bounds)))
            latency.add_metric([route], list(zip(bounds, accumulate(counts), strict=True)), seconds)
        yield latency
        description = "The version being served; during a reload, the lowest among the workers."
        versions = GaugeMetricFamily("firth_model_version", description, labels=["model"])
        for model_name, number in self.versions.items():
            versions.add_metric([model_name], number)
        yield versions

    def _select_totals(self, name: str) -> list[tuple[list[str], float]]:
        return [(list(map(str, key[1:])), n) for key, n in self.totals.items() if key[0] == name]


def merge_snapshots(snapshots: Iterable[MetricsSnapshot]) -> MetricsSnapshot:
    """Return the sum of each total, and the lowest version of each model."""
    merged = MetricsSnapshot()
    for snapshot in snapshots:
        for key, total in snapshot.totals.items():
            merged.totals[key] = merged.totals.get(key, 0) + total
        for name, number in snapshot.versions.items():
            merged.versions[name] = min(merged.versions.get(name, number), number)
    return merged


def count_word_sources(outcomes: Sequence[Outcome]) -> dict[str, int]:
    """Count the input words by the source of their vector, or as `unknown` if they have none."""
    counts: dict[str, int] = defaultdict(int)
    for outcome in outcomes:
        if not isinstance(outcome, FirthError):
            for word in outcome.get("inputs", ()):
                counts[word["source"]] += 1
        elif isinstance(outcome, UnknownWord):
            counts["unknown"] += 1
    return counts


class Metrics:
    """One worker's metrics. Any thread may update them."""

    def __init__(self) -> None:
        self._totals = defaultdict[tuple[str | int, ...], float](float)
        self._versions: dict[str, int] = {}
        self._lock = threading.Lock()
        self.fetch_server_snapshot: Callable[[], MetricsSnapshot] = self.take_snapshot
        """Returns the metrics of all workers. A supervised worker replaces it."""

    def count_request(self, route: str, method: str, status: int, seconds: float) -> None:
        with self._lock:
            self._totals["firth_requests", route, method, status] += 1
            self._totals["latency_bucket", route, bisect_left(LATENCY_BUCKETS, seconds)] += 1
            self._totals["latency_sum", route] += seconds

    def count_words(self, model_name: str, source_counts: Mapping[str, int]) -> None:
        with self._lock:
            for source, count in source_counts.items():
                self._totals["firth_words", model_name, source] += count

    def count_rejection(self, model_name: str) -> None:
        with self._lock:
            self._totals["firth_rejected_versions", model_name] += 1

    def set_versions(self, versions: Mapping[str, int]) -> None:
        """Set each model's version gauge, to 0 if the model is no longer served."""
        self._versions = {**dict.fromkeys(self._versions, 0), **versions}

    def take_snapshot(self) -> MetricsSnapshot:
        with self._lock:
            return MetricsSnapshot(dict(self._totals), self._versions)

    def render_text(self) -> bytes:
        return generate_latest(self.fetch_server_snapshot())
