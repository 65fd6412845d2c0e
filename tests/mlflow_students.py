"""What two classmates do with MLflow's own client. The first argument chooses the part."""

import gzip
import json
import os
import sys
from pathlib import Path

import mlflow
import requests
from mlflow.exceptions import MlflowException

client = mlflow.MlflowClient()


def train(user):
    mlflow.set_experiment("homework")
    Path("weights").write_text(user)
    with mlflow.start_run(run_name=user) as run:
        mlflow.log_param("rate", 0.1)
        mlflow.log_metric("loss", 1.5, step=1)
        mlflow.log_artifact("weights", "模型/first")
        model = mlflow.create_external_model(name=user)
        mlflow.set_logged_model_tags(model.model_id, {"kind": "vision"})
        mlflow.trace(lambda: user)()
        mlflow.flush_trace_async_logging()
    client.set_trace_tag(mlflow.get_last_active_trace_id(), "checked", "yes")
    client.create_registered_model(f"{user}-draft")
    client.rename_registered_model(f"{user}-draft", f"{user}-net")
    client.create_model_version(f"{user}-net", run.info.artifact_uri, run.info.run_id)
    client.set_registered_model_alias(f"{user}-net", "best", "1")


def refusals(attempts):
    said = {}
    for name, attempt in attempts.items():
        try:
            attempt()
            said[name] = "allowed"
        except (MlflowException, OSError) as error:
            said[name] = "refused" if "PERMISSION_DENIED" in str(error) else str(error)
    return said


def export_as_json(trace):
    """As OpenTelemetry's other clients may send spans."""
    span = {"traceId": trace.info.trace_id.removeprefix("tr-"), "spanId": "0f" * 8, "name": "extra"}
    body = gzip.compress(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode())
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    headers["X-Mlflow-Experiment-Id"] = trace.info.experiment_id
    answer = requests.post(f"{os.environ['MLFLOW_TRACKING_URI']}/v1/traces", body, headers=headers, timeout=60)
    if not answer.ok:
        raise OSError(answer.text)


def meddle(user):
    (run,) = mlflow.search_runs(search_all_experiments=True, filter_string=f"run_name = '{user}'", output_format="list")
    run_id, model = run.info.run_id, f"{user}-net"
    (logged,) = client.search_logged_models([run.info.experiment_id], f"name = '{user}'")
    assert Path(client.download_artifacts(run_id, "模型/first/weights")).read_text() == user
    (trace,) = client.search_traces(locations=[run.info.experiment_id], run_id=run_id)
    assert len(trace.data.spans) == 1
    Path("weights").write_text("spoilt")
    return refusals(
        {
            "log a metric": lambda: client.log_metric(run_id, "loss", 9),
            "overwrite an artifact": lambda: client.log_artifact(run_id, "weights", "模型/first"),
            "send a span": lambda: client._tracing_client.log_spans(run.info.experiment_id, trace.data.spans),
            "send a span as JSON": lambda: export_as_json(trace),
            "add a version": lambda: client.create_model_version(model, run.info.artifact_uri, run_id),
            "delete the logged model": lambda: client.delete_logged_model(logged.model_id),
            "delete the registered model": lambda: client.delete_registered_model(model),
            "delete the run": lambda: client.delete_run(run_id),
            "delete the experiment": lambda: client.delete_experiment(run.info.experiment_id),
        }
    )


print("result:", json.dumps({"train": train, "meddle": meddle}[sys.argv[1]](sys.argv[2])))
