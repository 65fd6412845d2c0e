"""Kubernetes objects, as the API gives and takes them."""

from __future__ import annotations

import calendar
import time
from typing import Any

Item = dict[str, Any]

ENDED = ("Succeeded", "Failed")


def full_name(item: Item) -> str:
    return "{namespace}/{name}".format(**item["metadata"])


def has_condition(item: Item, *kinds: str) -> bool:
    """Whether any of these is true."""
    return any(own["type"] in kinds and own["status"] == "True" for own in item.get("status", {}).get("conditions", []))


def parse_time(stamp: str) -> float:
    return calendar.timegm(time.strptime(stamp[:19], "%Y-%m-%dT%H:%M:%S"))


def pod_path(pod: Item) -> str:
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def eviction(pod: Item, **options: int) -> Item:
    """By uid, because a StatefulSet's next pod has the same name."""
    return {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {key: pod["metadata"][key] for key in ("namespace", "name")},
        "deleteOptions": {**options, "preconditions": {"uid": pod["metadata"]["uid"]}},
    }
