"""Who a host is: its cluster, its addresses and its kubelet. `status` loads this on each host, so it imports little."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError, attempt, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text

IDENTITY = Path("/etc/aictl/cluster.json")


def read_identity() -> dict[str, Any] | None:
    try:
        return dict(json.loads(read_text(IDENTITY))) if IDENTITY.exists() else None
    except (ValueError, TypeError) as error:
        raise HostError(
            f"{IDENTITY} is damaged: {error}", "Copy it from another host, and correct the names."
        ) from error


def interfaces() -> dict[str, str]:
    """The interface of each IPv4 address."""
    links = json.loads(run("ip", "-json", "-4", "address", "show"))
    return {address["local"]: link["ifname"] for link in links for address in link.get("addr_info", [])}


def kubelet_version() -> str | None:
    words = attempt("/usr/local/bin/kubelet", "--version").stdout.split()
    return words[-1] if words else None
