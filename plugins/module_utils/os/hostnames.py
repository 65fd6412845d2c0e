"""The host's own name, the names of its peers, and the resolvers that pods use."""

from __future__ import annotations

import re
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.os import resolvers

BEGIN, END = "# BEGIN aictl", "# END aictl"
POD_RESOLV_CONF = Path("/etc/aictl/pod-resolv.conf")


def with_hosts_block(text: str, addresses: Mapping[str, str]) -> str:
    """The block comes first, so that it wins over an installer's `127.0.1.1 name`. Other lines are kept."""
    block = "".join(f"{address} {name}\n" for name, address in sorted(addresses.items()))
    # Only whole blocks go: a lost end marker must not cost the lines after it.
    rest = re.sub(rf"(?m)^{BEGIN}\n(?:(?!# BEGIN).*\n)*?{END}\n?", "", text)
    return f"{BEGIN}\n{block}{END}\n{rest}"


def converge(
    changes: Changes,
    name: str,
    addresses: Mapping[str, str],
    dns_servers: Sequence[str],
    fallback_dns: str,
    kubernetes: Mapping[str, Any],
) -> None:
    hosts = Path("/etc/hosts")
    converge_text(changes, hosts, with_hosts_block(read_text(hosts), addresses), mode=None)
    converge_text(changes, Path("/etc/hostname"), f"{name}\n", mode=None)
    if socket.gethostname() != name and changes.make(f"set the host name to {name}"):
        socket.sethostname(name)
    for_pods = resolvers.on_this_host(dns_servers, kubernetes)
    changes.warnings += for_pods.warnings
    converge_text(changes, POD_RESOLV_CONF, for_pods.text(fallback_dns))
