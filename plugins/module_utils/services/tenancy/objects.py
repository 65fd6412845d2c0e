"""How an API server finds the tenancy service, which runs beside it on each control host."""

from __future__ import annotations

from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import PKI
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import admission, authorization
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    HAS_HOMES,
    OWNER,
    SCHEDULER,
    TENANT,
    TENANT_OWNER,
    USERS_GROUP,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.summaries import GROUP, VERSION

ADDRESS, PORT = "127.0.0.1", 9795
_NAME, _NAMESPACE = "aictl-tenancy", "kube-system"
# The API server expects it in the certificate of an aggregated API.
SERVICE_NAME = f"{_NAME}.{_NAMESPACE}.svc"
_FOLDER = Path("/etc/kubernetes/aictl")
_KUBECONFIG = _FOLDER / "tenancy-webhook.json"
# A whole class starts its workspaces in the same moment. This is the most that Kubernetes allows.
_ADMISSION_S = 30
MUTATING_WEBHOOKS = f"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/{_NAME}"
HOMES_WEBHOOK = f"homes.{GROUP}"


def _authorization() -> Item:
    resources = sorted({resource for _unused, resource in authorization.PRIVATE})
    concerned = [
        f"has(request.groups) && '{USERS_GROUP}' in request.groups",
        "has(request.resourceAttributes)",
        f"request.resourceAttributes.resource in {resources}",
        f"request.resourceAttributes.verb in {authorization.VERBS}",
    ]
    webhook = {
        "timeout": "10s",
        # A name can pass to another owner at any time, and zero would mean the default.
        "authorizedTTL": "1ms",
        "unauthorizedTTL": "1ms",
        "subjectAccessReviewVersion": "v1",
        "matchConditionSubjectAccessReviewVersion": "v1",
        "failurePolicy": "Deny",
        "connectionInfo": {"type": "KubeConfigFile", "kubeConfigFile": str(_KUBECONFIG)},
        "matchConditions": [{"expression": " && ".join(concerned)}],
    }
    authorizers = [
        {"type": "Node", "name": "node"},
        {"type": "Webhook", "name": _NAME, "webhook": webhook},
        {"type": "RBAC", "name": "rbac"},
    ]
    return {
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AuthorizationConfiguration",
        "authorizers": authorizers,
    }


def api_server_files() -> dict[Path, Item]:
    server = {"server": f"https://{ADDRESS}:{PORT}/authorize", "certificate-authority": str(PKI / "ca.crt")}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": _NAME, "cluster": server}],
        "contexts": [{"name": _NAME, "context": {"cluster": _NAME}}],
        "current-context": _NAME,
    }
    return {_KUBECONFIG: kubeconfig, _FOLDER / "authorization.json": _authorization()}


_OF_A_MEMBER = {
    "matchExpressions": [
        {"key": OWNER, "operator": "Exists"},
        {"key": OWNER, "operator": "NotIn", "values": [TENANT_OWNER]},
    ]
}


def _mutations(ca: str) -> list[Item]:
    """The API server calls webhooks in the order of their configurations' names, so these come before Kueue's."""
    common = {
        "clientConfig": {"url": f"https://{ADDRESS}:{PORT}/mutate", "caBundle": ca},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "timeoutSeconds": _ADMISSION_S,
        "namespaceSelector": {"matchLabels": {SCHEDULER: "kueue"}},
    }
    pods, jobs, workloads = (
        {"apiGroups": [group], "apiVersions": [version], "resources": [resource], "operations": ["CREATE"]}
        for group, version, resource in (
            ("", "v1", "pods"),
            ("batch", "v1", "jobs"),
            ("kueue.x-k8s.io", "v1beta2", "workloads"),
        )
    )
    homes = {
        "clientConfig": {"url": f"https://{ADDRESS}:{PORT}/homes", "caBundle": ca},
        "namespaceSelector": {"matchLabels": {HAS_HOMES: "true"}},
    }
    return [
        common | homes | {"name": HOMES_WEBHOOK, "rules": [pods], "objectSelector": _OF_A_MEMBER},
        common | {"name": f"work.{GROUP}", "rules": [pods, jobs], "objectSelector": _OF_A_MEMBER},
        common | {"name": f"workloads.{GROUP}", "rules": [workloads]},
    ]


def _admission(ca: str) -> Item:
    is_by_user = f"'{USERS_GROUP}' in request.userInfo.groups"
    rules = [
        {"apiGroups": [group], "apiVersions": ["*"], "resources": resources, "operations": ["CREATE", "UPDATE"]}
        for group, resources in admission.COUNTED.items()
    ]
    return {
        "name": GROUP,
        "clientConfig": {"url": f"https://{ADDRESS}:{PORT}/admit", "caBundle": ca},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "NoneOnDryRun",
        "failurePolicy": "Fail",
        "timeoutSeconds": _ADMISSION_S,
        "rules": rules,
        "namespaceSelector": {"matchExpressions": [{"key": TENANT, "operator": "Exists"}]},
        "objectSelector": _OF_A_MEMBER,
        "matchConditions": [
            {"name": "new-or-by-a-user", "expression": f"request.operation == 'CREATE' || {is_by_user}"},
            # The registry asks so about each layer that is pushed.
            {"name": "not-a-question", "expression": "!(request.dryRun && request.resource.resource == 'secrets')"},
        ],
    }


def registrations(ca: str) -> dict[str, Item]:
    """By their paths. `ca` is the cluster's CA certificate, in base64."""
    aggregated = {
        "group": GROUP,
        "version": VERSION,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"namespace": _NAMESPACE, "name": _NAME, "port": PORT},
        "caBundle": ca,
    }
    return {
        f"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{_NAME}": {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "webhooks": [_admission(ca)],
        },
        MUTATING_WEBHOOKS: {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "webhooks": _mutations(ca),
        },
        f"/api/v1/namespaces/{_NAMESPACE}/services/{_NAME}": {
            "apiVersion": "v1",
            "kind": "Service",
            "spec": {"type": "ExternalName", "externalName": ADDRESS},
        },
        f"/apis/apiregistration.k8s.io/v1/apiservices/{VERSION}.{GROUP}": {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "spec": aggregated,
        },
    }
