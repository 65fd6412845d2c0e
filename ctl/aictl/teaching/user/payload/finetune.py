"""Runs LLaMA-Factory, and tells MLflow of the run and its model. Upstream's images have no MLflow client."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

SERVER = os.environ.get("MLFLOW_TRACKING_URI") if os.environ["AICTL_RANK"] == "0" else None


def call(path: str, **body: Any) -> Any:
    """MLflow being down must not end a training."""
    if not SERVER:
        return {}
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(f"{SERVER}/api/2.0/mlflow/{path}", data, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request, timeout=30) as answer:
            return json.load(answer)
    except OSError as error:
        if not (isinstance(error, urllib.error.HTTPError) and b"ALREADY_EXISTS" in error.read()):
            print(f"MLflow did not take {path}: {error}", file=sys.stderr)
        return {}


def now() -> int:
    return int(time.time() * 1000)


def pairs(fields: "dict[str, Any]") -> "list[dict[str, str]]":
    return [{"key": key, "value": str(value)} for key, value in fields.items()]


def begin(name: str, user: str, settings: "dict[str, Any]") -> str:
    call("experiments/create", name=user)
    experiment = call(f"experiments/get-by-name?experiment_name={urllib.parse.quote(user)}").get("experiment", {})
    made = call("runs/create", experiment_id=experiment.get("experiment_id"), run_name=name, start_time=now())
    run: str = made.get("run", {}).get("info", {}).get("run_id", "")
    call("runs/log-batch", run_id=run, params=pairs(settings), tags=pairs({"mlflow.user": user}))
    return run


def report_throughput(earlier: "dict[str, Any]", later: "dict[str, Any]") -> None:
    """By the trainer's own clock, which counts whole seconds and begins anew at a restart."""

    def elapsed(entry: "dict[str, Any]") -> int:
        *days, hours, minutes, seconds = map(int, re.findall(r"\d+", entry["elapsed_time"]))
        return ((24 * sum(days) + hours) * 60 + minutes) * 60 + seconds

    steps, seconds = later["current_steps"] - earlier["current_steps"], elapsed(later) - elapsed(earlier)
    if steps > 0 and seconds > 0:
        print(f"throughput: {steps / seconds:.3f} steps/s", flush=True)


def report(run: str, log: Path, told: int) -> int:
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    if len(lines) > max(told, 1):
        report_throughput(json.loads(lines[max(told, 1) - 1]), json.loads(lines[-1]))
    for entry in map(json.loads, lines[told:]):
        figures = {key: entry[key] for key in ("loss", "eval_loss", "lr", "epoch") if key in entry}
        metrics = [
            {"key": k, "value": v, "step": entry["current_steps"], "timestamp": now()} for k, v in figures.items()
        ]
        call("runs/log-batch", run_id=run, metrics=metrics)
    return len(lines)


def prepare(plan: "dict[str, Any]") -> "dict[str, Any]":
    settings: dict[str, Any] = plan["settings"]
    if (data := Path(plan["dataset"]).absolute()).is_file():
        with data.open(encoding="utf-8-sig", errors="replace") as stream:
            start = stream.read(1 << 16)
        entry: dict[str, Any] = {"file_name": str(data)}
        if '"messages"' in start:
            roles = {f"{role}_tag": role for role in ("user", "assistant", "system")}
            tags = roles | {"role_tag": "role", "content_tag": "content"}
            entry |= {"formatting": "sharegpt", "columns": {"messages": "messages"}, "tags": tags}
        elif '"conversations"' in start:
            entry |= {"formatting": "sharegpt", "columns": {"messages": "conversations"}}
        elif '"input"' not in start:
            entry |= {"columns": {"prompt": "instruction", "response": "output"}}
        Path("/scratch/dataset_info.json").write_text(json.dumps({"own": entry}))
        return {"dataset": "own", "dataset_dir": "/scratch"} | settings
    if "dataset_dir" not in settings:
        sys.exit(f"there is no dataset {data}")
    return {"dataset": plan["dataset"]} | settings


def set_aside_half_written(output: Path) -> None:
    """The trainer resumes from the newest checkpoint, whole or not. It writes this file last."""
    for folder in output.glob("checkpoint-*"):
        try:
            json.loads((folder / "trainer_state.json").read_bytes())
        except (OSError, ValueError):
            folder.rename(folder.with_name(f"half-written-{now()}-{folder.name}"))


def main() -> int:
    plan = json.loads(Path("/job/plan.json").read_bytes())
    settings, name, user = prepare(plan), plan["name"], os.environ["USER"]
    output = Path(settings["output_dir"])
    if os.environ["AICTL_RANK"] == "0":
        set_aside_half_written(output)
    # LLaMA-Factory 0.9.5 fails on a file named .json.
    (file := Path("/scratch/settings.yaml")).write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    run, told = begin(name, user, settings), 0
    trainer = subprocess.Popen(["llamafactory-cli", "train", str(file)])
    signal.signal(signal.SIGTERM, lambda *_: trainer.terminate())
    while trainer.poll() is None:
        time.sleep(2)
        told = report(run, output / "trainer_log.jsonl", told)
    report(run, output / "trainer_log.jsonl", told)
    if not trainer.returncode:
        tags = pairs({"method": settings["finetuning_type"], "base": settings["model_name_or_path"], "folder": output})
        call("registered-models/create", name=f"{user}-{name}", tags=tags)
        call("model-versions/create", name=f"{user}-{name}", source=f"runs:/{run}/model", run_id=run, tags=tags)
    call("runs/update", run_id=run, status="FAILED" if trainer.returncode else "FINISHED", end_time=now())
    return int(trainer.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
