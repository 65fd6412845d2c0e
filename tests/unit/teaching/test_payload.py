"""What runs inside a job's pod, with stand-ins for the frameworks' own launchers."""

import json
import os
import subprocess

import pytest

from aictl.teaching.user import job_logs
from aictl.teaching.user.job_objects import PAYLOAD, templates
from aictl.teaching.user.payload import aictl_checkpoints
from aictl.teaching.user.payload.aictl_checkpoints import Checkpoints

STAND_INS = """
await_peer() { AICTL_LEADER=10.0.0.1; }
peers() { echo job-0.job job-1.job; }
"""
SIZE = {"RANK": "1", "MIN_NODES": "2", "MAX_NODES": "2", "PROCESSES": "4", "CARDS": "4", "WORKER_RESTARTS": "0"}


def started(framework, folder):
    for name in ("python3", "msrun", "caffe"):
        (folder / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@" "$TF_CONFIG" "$DMLC_ROLE $DMLC_NUM_WORKER"\n')
        (folder / name).chmod(0o755)
    environment = {f"AICTL_{key}": value for key, value in SIZE.items()} | {"PATH": f"{folder}:{os.environ['PATH']}"}
    command = ["sh", "-ec", STAND_INS + templates()[framework]["start"], "sh", "my script.py", "$HOME"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.parametrize(
    ("framework", "words"),
    [
        ("pytorch", ["--nnodes=2:2", "--nproc-per-node=4", "--rdzv-endpoint=10.0.0.1:29400"]),
        ("paddle", ["--master=10.0.0.1:8090", "--nnodes=2", "--rank=1"]),
        ("mindspore", ["--worker_num=8", "--local_worker_num=4", "--node_rank=1", "--join=True"]),
        ("mxnet", ["server 2", "worker 2"]),
        ("caffe", ["--gpu=0,1,2,3"]),
    ],
)
def test_a_template_passes_on_its_size_and_the_users_words_unchanged(framework, words, tmp_path):
    assert {*words, "my script.py", "$HOME"} <= set(started(framework, tmp_path))


def test_tensorflow_is_told_its_peers(tmp_path):
    assert json.loads(started("tensorflow", tmp_path)[2]) == {
        "cluster": {"worker": ["job-0.job:2222", "job-1.job:2222"]},
        "task": {"type": "worker", "index": 1},
    }


def test_a_checkpoint_that_is_cut_short_is_never_the_latest(tmp_path, monkeypatch):
    def save(step):
        checkpoints = Checkpoints(tmp_path / "share", keep=2, staging=tmp_path)
        checkpoints.save(step, lambda folder: (folder / "state").write_text(str(step)))
        checkpoints.wait()

    def full_disk(_):
        raise OSError("no space")

    for step in (8, 9, 10):
        save(step)
    with monkeypatch.context() as patch:
        patch.setattr(aictl_checkpoints, "_sync", full_disk)
        with pytest.raises(OSError, match="no space"):
            save(11)
    assert (Checkpoints(tmp_path / "share").latest() / "state").read_text() == "10"
    save(12)
    assert sorted(os.listdir(tmp_path / "share")) == ["step-000000010", "step-000000012"]


def launched(folder, script, logs):
    """The real script, with a folder in the place of /job and of /dev/shm."""
    text = (PAYLOAD / "launch.sh").read_text().replace("/job/", f"{folder}/").replace("/dev/shm", str(folder))
    (folder / "self_test.sh").write_text(":")
    (folder / "start.sh").write_text(script)
    own = {"CHECKPOINTS": folder / "checkpoints", "LOGS": logs, "RUN": "u-1", "POD": "job-a-b-0-x", "NODE": "gpu01"}
    environment = {f"AICTL_{key}": str(value) for key, value in own.items()} | {"PATH": os.environ["PATH"]}
    command = ["sh", "-c", text.replace("524288", "2").replace("sleep 3", "sleep 0.2")]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)


def test_a_job_keeps_its_exit_code_and_a_copy_of_all_that_it_writes(tmp_path):
    done = launched(tmp_path, "echo out; echo error >&2; sleep 1 & exit 7", tmp_path / "logs")
    (copy,) = (tmp_path / "logs").iterdir()
    assert (done.returncode, done.stdout, copy.read_text()) == (7, "out\nerror\n", "out\nerror\n")
    assert job_logs._COPY.fullmatch(copy.name).group("rank", "run", "pod", "node") == (
        "0",
        "u-1",
        "job-a-b-0-x",
        "gpu01",
    )


def test_a_copy_that_is_full_or_cannot_be_made_does_not_stop_the_job(tmp_path):
    (tmp_path / "a file").touch()
    for logs in (tmp_path / "logs", tmp_path / "a file/logs"):
        done = launched(tmp_path, "seq 50000", logs)
        assert (done.returncode, done.stdout.split()[-1]) == (0, "50000")
    assert [copy.stat().st_size for copy in (tmp_path / "logs").iterdir()] == [1024]
