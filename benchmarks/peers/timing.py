"""Timers that Firth's process and the peer's both use, so that both are measured the same way."""

import statistics
import time
from collections.abc import Callable, Sequence
from itertools import cycle

ROUND_SECONDS, MIN_CALLS = 0.25, 3


def time_call(function: Callable, *arguments: object, **options: object):
    """Call `function` once, and return its result and the elapsed seconds."""
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def measure_latency(call: Callable, samples: Sequence[Sequence]) -> float:
    """Return the median seconds of `call(*sample)`, after a warm-up round that pages in the model."""
    for _ in range(2):
        durations, deadline = [], time.perf_counter() + ROUND_SECONDS
        for sample in cycle(samples):
            started = time.perf_counter()
            call(*sample)
            durations.append(time.perf_counter() - started)
            if len(durations) >= MIN_CALLS and started > deadline:
                break
    return statistics.median(durations)
