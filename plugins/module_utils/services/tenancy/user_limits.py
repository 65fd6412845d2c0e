"""What one member may have running at once, as the tenant's and the user's records say."""

from __future__ import annotations

import json
from collections.abc import Mapping
from fractions import Fraction
from math import ceil

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import DEFAULTS, QUOTA_OF
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import TENANT_OWNER, members_of

JOBS = "jobs"
# In a tenant's quota, before a resource: the limit of each member.
EACH = "user."
UNLIMITED = "none"
# In the quota of a tenant that was made with limits by default.
BY_DEFAULT = {f"{EACH}default": "half"}
# A smaller tenant is a team, whose members can agree among themselves.
CLASS_SIZE = 10
# On a tenant's namespace: their names, with spaces between.
ADMINS = "aictl.cluster/admins"


def _halves(quota: Mapping[str, str]) -> dict[str, Fraction]:
    halves = {key: exact_amount(quota[key]) / 2 for key in ("cpu", "memory") if key in quota}
    cards = {key: exact_amount(count) for key, count in quota.items() if "/" in key and not key.startswith(EACH)}
    return halves | {key: Fraction(ceil(count / 2)) for key, count in cards.items() if count}


def limits_for(quota: Mapping[str, str], own: Mapping[str, str], members: int, is_admin: bool) -> dict[str, Fraction]:
    """By resource. `quota` is the tenant's, and `own` the user's. Only limits of their own bind its admins."""
    limits: dict[str, Fraction] = {}
    stated = {key: value for key, value in own.items() if key not in DEFAULTS}
    if not is_admin:
        if members >= CLASS_SIZE and BY_DEFAULT.items() <= quota.items():
            limits = _halves(quota)
        keys = [key for key in quota if key.startswith(EACH) and key not in BY_DEFAULT]
        stated = {key.removeprefix(EACH): quota[key] for key in keys} | stated
    for resource, value in stated.items():
        if value == UNLIMITED:
            limits.pop(resource, None)
        else:
            limits[resource] = exact_amount(value)
    return limits


def limits_in(namespace: Item, user: str) -> dict[str, Fraction]:
    annotations = namespace["metadata"].get("annotations", {})
    quota = json.loads(annotations.get("aictl.cluster/record", "{}")).get("quota", {})
    own = json.loads(annotations.get(QUOTA_OF + user, "{}"))
    members = members_of(namespace) - {TENANT_OWNER}
    return limits_for(quota, own, len(members), user in annotations.get(ADMINS, "").split())
