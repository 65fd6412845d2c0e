"""A tenant's MLflow, with its guard."""

import hashlib
import json
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from aictl.clients.kubernetes import Item, manifest
from aictl.teaching.admin.tenant_objects import role_binding
from aictl.teaching.names import KIND, MLFLOW_PORT, OWNER, TENANT_OWNER
from aictl.teaching.quantities import exact_amount
from aictl.teaching.records import Tenant
from aictl.teaching.user.pods import Person, container, pod_template

_LOOPBACK_PORT = 5001
_GUARD = Path(__file__).with_name("mlflow_guard")
_FILES = {"name": "files", "subPath": "mlflow", "mountPath": "/mlflow"}
_SERVER_LIMITS = {"cpu": "750m", "memory": "1792Mi"}
_GUARD_LIMITS = {"cpu": "250m", "memory": "256Mi"}


def quota_taken(resource: str) -> Fraction:
    return exact_amount(_SERVER_LIMITS[resource]) + exact_amount(_GUARD_LIMITS[resource])


def _server(image: str, origin: str) -> Item:
    command = ["mlflow", "server", "--host=127.0.0.1", f"--port={_LOOPBACK_PORT}", "--workers=1", "--allowed-hosts=*"]
    command += ["--backend-store-uri=sqlite:////mlflow/runs.db", "--artifacts-destination=/mlflow/artifacts"]
    environment = {"HOME": "/mlflow", "USER": "mlflow", "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": origin}
    environment |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    return container(image, command, environment) | {
        "resources": {"requests": {"cpu": "40m", "memory": "480Mi"}, "limits": _SERVER_LIMITS},
        "volumeMounts": [_FILES],
    }


def _guard(image: str, tenant: Tenant) -> Item:
    limit = int(exact_amount(tenant.quota.get("storage", "0")))
    arguments = [tenant.name, str(limit), _FILES["mountPath"], str(MLFLOW_PORT), str(_LOOPBACK_PORT)]
    command = ["python3", "-m", _GUARD.name, *arguments]
    health = {"path": "/health", "port": MLFLOW_PORT}
    return container(image, command, {"PYTHONPATH": "/guard"}) | {
        "name": "guard",
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": _GUARD_LIMITS},
        "volumeMounts": [
            _FILES,
            {"name": "guard", "mountPath": f"/guard/{_GUARD.name}"},
            {"name": "account", "mountPath": "/account"},
        ],
        "readinessProbe": {"httpGet": health, "periodSeconds": 3, "timeoutSeconds": 30},
    }


def mlflow(tenant: Tenant, image: str = "", architectures: Iterable[str] = (), origin: str = "") -> list[Item]:
    labels = {OWNER: TENANT_OWNER, KIND: "mlflow"}
    code = {file.name: file.read_text() for file in sorted(_GUARD.glob("*.py"))}
    template = pod_template(Person(TENANT_OWNER, tenant.gid, tenant), labels, _server(image, origin), architectures)
    template["metadata"]["annotations"] = {"aictl.cluster/code": hashlib.sha256(json.dumps(code).encode()).hexdigest()}
    account = [{"serviceAccountToken": {"path": "token"}}, {"configMap": {"name": "kube-root-ca.crt"}}]
    template["spec"]["serviceAccountName"] = "mlflow"
    template["spec"]["containers"].append(_guard(image, tenant))
    template["spec"]["volumes"] = [
        {"name": "files", "persistentVolumeClaim": {"claimName": "files"}},
        {"name": "guard", "configMap": {"name": "mlflow"}},
        {"name": "account", "projected": {"sources": account}},
    ]
    # Its database is one file, which two servers must never share.
    spec = {"selector": {"matchLabels": labels}, "strategy": {"type": "Recreate"}, "template": template}
    return [
        manifest("ServiceAccount", "mlflow", tenant.name),
        role_binding(tenant.name, "mlflow", [(tenant.name, "mlflow")]),
        manifest("ConfigMap", "mlflow", tenant.name, labels, data=code),
        manifest("apps/v1/Deployment", "mlflow", tenant.name, labels, spec=spec),
        manifest("Service", "mlflow", tenant.name, labels, spec={"selector": labels, "ports": [{"port": MLFLOW_PORT}]}),
    ]
