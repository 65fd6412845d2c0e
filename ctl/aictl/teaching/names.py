"""The names and labels of the platform's objects. The admission policies and the hub's settings repeat some."""

import re

from aictl.errors import BadInput
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import MORE_RECORD as MORE_RECORD
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import SLICE as SLICE
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import SLICE_MEMORY as SLICE_MEMORY
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import roles_of as roles_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import volcano_queue as volcano_queue

USERS, PLATFORM, LIBRARY = "aictl-users", "aictl-platform", "library"
TENANT, OWNER, KIND, NAME = (f"aictl.cluster/{word}" for word in ("tenant", "owner", "kind", "name"))
UID_OF = "uid.aictl.cluster/"
# Owns what runs for a whole tenant, such as its MLflow.
TENANT_OWNER = "aictl-tenant"
ROLES = ("viewer", "member", "admin")
MLFLOW_PORT = 5000
# As the hosts' cache has them, which a student's aictl lacks.
DATASET_NAME, DATASET_LABEL = r"[a-z0-9](?:[a-z0-9._-]{0,61}[a-z0-9])?", "cache.aictl.cluster/"
# Short enough that a pod's name, which holds its user's and its own, is a DNS label.
LONGEST = 24
_RESERVED = rf"default|{LIBRARY}|kueue-system|(aictl|kube|volcano|calico)-.*"


def checked(what: str, name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > LONGEST:
        raise BadInput(
            "{name} cannot name a {what}. Use at most {limit} lower-case letters, digits and '-'.",
            "invalid_name",
            name=shown(name),
            what=what,
            limit=LONGEST,
        )
    if what in ("tenant", "user") and re.fullmatch(_RESERVED, name):
        raise BadInput(
            "the name {name} is the platform's own. Give the {what} another.", "reserved_name", name=name, what=what
        )
    return name
