import errno
import subprocess

import numpy as np
import pytest

import firth
from firth_trainer import train
from firth_trainer.runtime import checkpoints
from tests.helpers import (
    FAST_OPTIONS,
    FIRTH_COMMAND,
    are_models_identical,
    generate_topic_lines,
    wait_until,
)


def interrupt_training(corpus, directory, **options):
    def interrupt(status):
        if status.stage == "Training" and status.done > status.total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(corpus, directory, checkpoint_seconds=0, progress=interrupt, **options)
    (checkpoint,) = directory.glob(".work/*")
    return checkpoint


@pytest.fixture
def checkpoint_every_step(monkeypatch):
    """Remove the limit on time spent saving, so that every step writes a checkpoint."""
    monkeypatch.setattr(checkpoints, "MAX_SAVE_TIME_SHARE", np.inf)


SHORT_RUN_OPTIONS = FAST_OPTIONS | {"epochs": 3}


@pytest.mark.usefixtures("checkpoint_every_step")
@pytest.mark.parametrize(
    "options", [{}, {"method": "cbow", "subwords": "off"}, {"method": "glove"}]
)
def test_resumed_run_is_identical_to_uninterrupted_run(corpus, tmp_path, options):
    interrupt_training(corpus, tmp_path / "m", **SHORT_RUN_OPTIONS, **options)
    observed = []
    resumed = train(
        corpus,
        tmp_path / "m",
        resume=True,
        progress=observed.append,
        **SHORT_RUN_OPTIONS,
        **options,
    )
    assert min(s.done / s.total for s in observed if s.stage == "Training" and s.done) > 0.4
    assert are_models_identical(
        resumed, train(corpus, tmp_path / "uninterrupted", **SHORT_RUN_OPTIONS, **options)
    )
    assert not (tmp_path / "m/.work").exists() or not list(tmp_path.glob("m/.work/*"))


def test_run_resumes_after_sigkill(corpus, tmp_path, cli):
    flags = ["--dim", "16", "--epochs", "300", "--threads", "1", "--subwords", "off"]
    command = [
        *FIRTH_COMMAND,
        "train",
        corpus,
        "-o",
        tmp_path / "m",
        *flags,
        "--checkpoint-seconds",
        "0",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: list(tmp_path.glob("m/.work/*.checkpoint")), 120)
        process.kill()
    status, _, stderr = cli("train", corpus, "-o", tmp_path / "m", *flags, "--resume")
    assert (status, "resuming from the checkpoint" in stderr) == (0, True)
    cli("train", corpus, "-o", tmp_path / "uninterrupted", *flags)
    assert are_models_identical(firth.load(tmp_path / "m"), firth.load(tmp_path / "uninterrupted"))


@pytest.mark.usefixtures("checkpoint_every_step")
def test_run_resumes_after_full_disk(corpus, tmp_path, monkeypatch):
    syncs = iter(range(6))

    def fail_when_disk_full(_):
        if next(syncs, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "sync_path", fail_when_disk_full)
        with pytest.raises(firth.BadFile, match="no space left"):
            train(corpus, tmp_path / "m", checkpoint_seconds=0, **SHORT_RUN_OPTIONS)
    assert list(tmp_path.glob("m/.work/*.checkpoint"))
    resumed = train(corpus, tmp_path / "m", resume=True, **SHORT_RUN_OPTIONS)
    assert are_models_identical(
        resumed, train(corpus, tmp_path / "uninterrupted", **SHORT_RUN_OPTIONS)
    )


@pytest.mark.usefixtures("checkpoint_every_step")
def test_mismatched_checkpoint_is_rejected_and_restart_warns(corpus, tmp_path, caplog):
    directory, other = tmp_path / "m", tmp_path / "other.txt"
    other.write_text("\n".join(generate_topic_lines(seed=1)))
    interrupt_training(corpus, directory, **SHORT_RUN_OPTIONS)
    for text, options, message in [
        (corpus, {}, "--resume continues"),
        (corpus, {"resume": True, "dim": 8}, "--dim was 16, not 8"),
        (other, {"resume": True}, "different corpus: .*topics.txt"),
    ]:
        with pytest.raises(firth.InvalidRequest, match=message):
            train(text, directory, **SHORT_RUN_OPTIONS | options)
    (checkpoint,) = directory.glob(".work/*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4])
    with pytest.raises(firth.InvalidRequest, match="damaged"):
        train(corpus, directory, resume=True, **SHORT_RUN_OPTIONS)
    assert train(other, directory, resume=True, restart=True, **SHORT_RUN_OPTIONS).name == "m:1"
    assert "discarded" in caplog.text
    assert not list(directory.glob(".work/*"))
