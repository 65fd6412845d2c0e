"""Tells Volcano each tenant's share of the cards. Its plugin `capacity` lends idle cards, but knows no weights."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import volcano_queue

_QUEUES = "/apis/scheduling.volcano.sh/v1beta1/queues"
_NEARLY_NONE = 1e-9


def divided(cards: int, wanted: Mapping[str, Fraction], weights: Mapping[str, int]) -> dict[str, int]:
    """One card at a time, to whoever then has least for their weight and wants more."""
    shares = dict.fromkeys(sorted(wanted), 0)
    for _card in range(cards):
        if hungry := [tenant for tenant in shares if shares[tenant] < wanted[tenant]]:
            shares[min(hungry, key=lambda tenant: (shares[tenant] + 1) / max(weights[tenant], _NEARLY_NONE))] += 1
    return shares


def deserved(tenants: Mapping[str, Item], nodes: Sequence[Item], pods: Sequence[Item]) -> dict[str, dict[str, str]]:
    """By tenant. Cards only, since a queue that is below its share of any one resource may displace others."""
    weights = {
        name: json.loads(own["metadata"]["annotations"]["aictl.cluster/record"])["weight"]
        for name, own in tenants.items()
    }
    wanted: dict[str, dict[str, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    for pod in pods:
        if (
            pod["spec"].get("schedulerName") == "volcano"
            and pod["metadata"]["namespace"] in tenants
            and usage.is_live(pod)
        ):
            for resource, count in usage.amounts(pod["spec"]).items():
                wanted[resource][pod["metadata"]["namespace"]] += count
    found: dict[str, dict[str, str]] = {name: {} for name in tenants}
    for resource, count in usage.offered(nodes).items():
        if "/" in resource:
            for name, share in divided(int(count), wanted[resource], weights).items():
                found[name][resource] = str(share)
    return found


def keep_shares(api: Api, shares: Mapping[str, Mapping[str, str]]) -> None:
    queues = {queue["metadata"]["name"]: queue for queue in api.items(_QUEUES)}
    for tenant, share in shares.items():
        name = volcano_queue(tenant)
        if name in queues and (live := queues[name]["spec"].get("deserved", {})) != share:
            api.patch(f"{_QUEUES}/{name}", {"spec": {"deserved": {**dict.fromkeys(live), **share}}})
