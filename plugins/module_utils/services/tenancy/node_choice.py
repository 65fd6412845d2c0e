"""The nodes that a pod's spec allows."""

from __future__ import annotations

from collections.abc import Mapping

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def _terms(spec: Item) -> list[list[Item]]:
    """A node must meet all expressions of one of them."""
    selector = [{"key": key, "operator": "In", "values": [own]} for key, own in spec.get("nodeSelector", {}).items()]
    terms = spec.get("affinity", {}).get("nodeAffinity", {}).get(_REQUIRED, {}).get("nodeSelectorTerms") or [{}]
    return [selector + term.get("matchExpressions", []) for term in terms]


def _meets(labels: Mapping[str, str], expression: Item) -> bool:
    """A comparison of numbers is taken as met, which errs on a lesson's side."""
    is_set, is_listed = expression["key"] in labels, labels.get(expression["key"]) in expression.get("values", [])
    verdicts = {"In": is_listed, "NotIn": not is_listed, "Exists": is_set, "DoesNotExist": not is_set}
    return verdicts.get(expression["operator"], True)


def allows(spec: Item, node: Item) -> bool:
    if name := spec.get("nodeName"):
        return bool(name == node["metadata"]["name"])
    labels = node["metadata"].get("labels", {})
    return any(all(_meets(labels, expression) for expression in term) for term in _terms(spec))


def insists_on(spec: Item, label: str, value: str) -> bool:
    return all({"key": label, "operator": "In", "values": [value]} in term for term in _terms(spec))


def keeps_apart(spec: Item) -> bool:
    """As the pods of a job with several nodes do."""
    terms = spec.get("affinity", {}).get("podAntiAffinity", {}).get(_REQUIRED, [])
    return any(term["topologyKey"] == "kubernetes.io/hostname" for term in terms)
