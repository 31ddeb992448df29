"""The merge of workers' deltas, compared with sequential descent on a quadratic loss."""

import numpy as np
import pytest
from scipy.linalg import expm

from firth_trainer.distributed import deltas
from firth_trainer.distributed.curvature import SIGMOID_SLOPE, Curvature
from firth_trainer.distributed.deltas import RowDeltas


def test_deltas_contain_only_changed_rows_and_rare_rows_are_summed(monkeypatch):
    monkeypatch.setattr(deltas, "ELEMENTS_PER_BLOCK", 4)
    shared_weights, worker_deltas = np.ones((4, 2), np.float32), []
    for row_changes in ({0: [2, 0], 1: [1, 1], 3: [4, 0.5]}, {0: [2, 0], 1: [1, -1]}, {}):
        local_weights = shared_weights.copy()
        for row, change in row_changes.items():
            local_weights[row] += change
        worker_deltas.append(RowDeltas.extract(local_weights, shared_weights, 2))
        assert worker_deltas[-1].rows.tolist() == list(row_changes)
        assert np.array_equal(local_weights, shared_weights)
    curvature = Curvature.from_moment(np.zeros(4, np.float32), np.eye(2, dtype=np.float32), 3)
    RowDeltas.merge(worker_deltas, curvature, 2).apply_to(shared_weights, local_weights)
    assert (
        (shared_weights - 1).tolist()
        == (local_weights - 1).tolist()
        == [[4, 0], [2, 0], [0, 0], [4, 0.5]]
    )


@pytest.mark.parametrize("worker_count", [1, 2, 8, 64])
def test_merge_equals_sequential_descent_on_quadratic_loss(worker_count):
    random = np.random.default_rng(0)
    samples = random.standard_normal((50, 6)) * [3, 1, 0.3, 0.1, 0.03, 0] @ random.random((6, 6))
    second_moment = samples.T @ samples / len(samples)
    steps = np.float32([0.05, 1, 30, 1000])
    initial = random.standard_normal((4, 6)).astype(np.float32)

    def run_descent(round_count):
        hessian = SIGMOID_SLOPE * second_moment * round_count
        return np.float32([expm(-n * hessian) @ row for n, row in zip(steps, initial, strict=True)])

    worker_deltas = [RowDeltas.extract(run_descent(1), initial, 6)] * worker_count
    expected = run_descent(worker_count)
    curvature = Curvature.from_moment(steps, np.float32(second_moment), worker_count)
    RowDeltas.merge(worker_deltas, curvature, 1).apply_to(initial, initial)
    np.testing.assert_allclose(initial, expected, atol=0.1 if worker_count == 64 else 0.03)
