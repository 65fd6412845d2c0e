"""The nftables table that keeps pods, and users' shells, away from the cluster's own machines.

It only ever refuses, so a firewall and a NetworkPolicy still have their say. It leaves alone all that other machines
send to this host's own addresses, and all that root sends.
"""

from __future__ import annotations

import contextlib
import pwd
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common import component
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, attempt, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER, read_text, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ports import LOOPBACK_PORTS
from ansible_collections.aictl.cluster.plugins.module_utils.os import resolvers, systemd

TABLE = "inet aictl_guard"
UNIT = "aictl-port-guard"
RULES = Path("/etc/aictl/port-guard.nft")
UNITS = Path("/usr/local/lib/systemd/system")
# The tenancy webhook trusts its caller, which is the API server.
ROOT_PORTS = [9795]
# These have no login: the exporters, and the metrics and health of etcd, kubelet and kube-proxy.
SYSTEM_PORTS = [*LOOPBACK_PORTS.values(), 2381, 10248, 10249]
# The first UID that aictl gives to a user. The subordinate UIDs of their user namespaces lie above it too.
FIRST_USER = 70001

_LOAD = f"nft -f {RULES}"
_UNIT = f"""{HEADER}[Unit]
Description=Keeps pods and users away from the cluster's own machines
After=nftables.service
Before=kubelet.service systemd-user-sessions.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={_LOAD}
TimeoutStartSec=60

[Install]
WantedBy=multi-user.target
"""
_DROP_INS = {
    # No pod starts on a host that cannot load the table.
    "kubelet": f"{HEADER}[Service]\nExecStartPre={_LOAD}\n",
    # The distribution's unit flushes every table when it starts, reloads or stops.
    "nftables": f"{HEADER}[Service]\nExecStartPost=-{_LOAD}\nExecReload=-{_LOAD}\nExecStopPost=-{_LOAD}\n",
}


# Not a class, since `except` is a keyword. A port is a number or a range.
Opening = TypedDict(
    "Opening",
    {"to": list[str], "except": list[str], "tcp": "list[int | str]", "udp": "list[int | str]", "ping": bool},
    total=False,
)


class SiteRules(TypedDict):
    pod_interface: str
    pod_cidr: str
    closed: list[str]
    open_to_pods: list[Opening]
    open_to_users: list[Opening]
    host_ports: list[int]


def _set(members: Iterable[object]) -> str:
    return "{ " + ", ".join(dict.fromkeys(map(str, members))) + " }"


def _accept(openings: Iterable[Opening]) -> Iterator[str]:
    for opening in openings:
        match = f"ip daddr {_set(opening['to'])}"
        if opening.get("except"):
            match += f" ip daddr != {_set(opening['except'])}"
        services = [f"{kind} dport {_set(opening[kind])}" for kind in ("tcp", "udp") if opening.get(kind)]
        if opening.get("ping"):
            services.append("icmp type echo-request")
        if not services:
            yield f"{match} accept"
        for service in services:
            yield f"{match} {service} accept"


def _pod_chains(site: SiteRules, dns: Sequence[Opening]) -> dict[str, list[str]]:
    """Other machines see pods' traffic under this host's address, so it can be stopped only here."""
    pods, interface = site["pod_cidr"], f'iifname "{site["pod_interface"]}"'
    genuine = ["meta nfproto ipv6 goto refuse", f"ip saddr != {pods} drop"]
    return {
        "open_to_pods": [
            "ct state established,related accept",
            # A reset would end the connection to which a late packet belongs.
            "ct state invalid drop",
            # A Service leads here. Only an admin can point one at anything but a pod.
            "ct status dnat accept",
            *_accept([*site["open_to_pods"], *dns]),
        ],
        "pod_input": [*genuine, "jump open_to_pods", "goto refuse"],
        "pod_forward": [
            *genuine,
            f"ip daddr {pods} accept",
            "jump open_to_pods",
            f"ip daddr {_set(site['closed'])} goto refuse",
        ],
        "input": [
            "type filter hook input priority -10; policy accept;",
            f"{interface} goto pod_input",
            # The host has an address among the pods', which other hosts' pods reach with no translation.
            f'iifname != "lo" ip daddr {pods} jump open_to_pods',
            f'iifname != "lo" ip daddr {pods} goto refuse',
        ],
        "forward": ["type filter hook forward priority -10; policy accept;", f"{interface} goto pod_forward"],
    }


def _user_chain(site: SiteRules, dns: Sequence[Opening], admins: Sequence[int]) -> list[str]:
    services = _set([*site["host_ports"], *ROOT_PORTS, *SYSTEM_PORTS])
    return [
        *(f"meta skuid {uid} accept" for uid in admins),
        # Or a user could take the port of a service that is down, and answer in its place.
        f"tcp sport {services} drop",
        "ct state established,related accept",
        f'oifname "lo" tcp dport {services} goto refuse',
        f'oifname "lo" udp dport {services} goto refuse',
        'oifname "lo" accept',
        "ip6 daddr fe80::/10 goto refuse",
        *_accept([*site["open_to_users"], *dns]),
        f"ip daddr {_set(site['closed'])} goto refuse",
    ]


def ruleset(
    site: SiteRules, has_users: bool, upstreams: Sequence[str], last_system_uid: int, admins: Sequence[int]
) -> str:
    """nft loads a file in one transaction, so the old table holds until the new one does."""
    dns = [Opening(to=[resolver], tcp=[53], udp=[53]) for resolver in upstreams]
    chains = {"refuse": ["meta l4proto tcp reject with tcp reset", "reject"], **_pod_chains(site, dns)}
    output = [
        # After conntrack and before kube-proxy's translation, so these rules see the address that was asked for.
        "type filter hook output priority -120; policy accept;",
        f'oifname "lo" tcp dport {_set(ROOT_PORTS)} meta skuid != 0 goto refuse',
        f'oifname "lo" tcp dport {_set(SYSTEM_PORTS)} meta skuid > {last_system_uid} goto refuse',
    ]
    if has_users:
        chains["user_output"] = _user_chain(site, dns, admins)
        output.append(f"meta skuid >= {FIRST_USER} goto user_output")
    chains["output"] = output
    lines = [f"add table {TABLE}", f"delete table {TABLE}", f"table {TABLE} {{"]
    for name, rules in chains.items():
        lines += [f"    chain {name} {{", *(f"        {rule}" for rule in rules), "    }"]
    return HEADER + "\n".join([*lines, "}\n"])


def last_system_uid(login_defs: str) -> int:
    """As useradd reckons it, which made monitoring's account."""
    limits = dict(re.findall(r"(?m)^[ \t]*(SYS_UID_MAX|UID_MIN)[ \t]+(\d+)", login_defs))
    if "SYS_UID_MAX" in limits:
        return int(limits["SYS_UID_MAX"])
    return int(limits.get("UID_MIN", 1000)) - 1


def _uids_among_users(accounts: Sequence[str]) -> list[int]:
    """An account from a directory can have such a UID."""
    found = set()
    for account in accounts:
        with contextlib.suppress(KeyError):
            found.add(pwd.getpwnam(account).pw_uid)
    return sorted(uid for uid in found if uid >= FIRST_USER)


def _as_listed(rules: str) -> str:
    """Loads them in a network namespace that ends at once. That proves them, and gives this nft's own wording."""
    return run("unshare", "--net", "sh", "-c", f"nft -f - && nft list table {TABLE}", stdin=rules)


def _drop_in(unit: str) -> Path:
    return UNITS / f"{unit}.service.d" / f"{UNIT}.conf"


def converge(
    changes: Changes,
    site: SiteRules,
    has_users: bool,
    dns_servers: Sequence[str],
    admins: Sequence[str],
    kubernetes: Mapping[str, Any],
) -> dict[str, bool]:
    has_nft = attempt("nft", "--version").returncode == 0
    if not has_nft and changes.prepare("install nft"):
        return {"lacks_nft": True}
    system_uid = last_system_uid(read_text(Path("/etc/login.defs")))
    upstreams = [server for server in resolvers.on_this_host(dns_servers, kubernetes).servers if ":" not in server]
    rules = ruleset(site, has_users, upstreams, system_uid, _uids_among_users(admins))
    if has_nft:
        has_drifted = _as_listed(rules) != attempt("nft", "list", "table", *TABLE.split()).stdout
        if has_drifted and read_text(RULES) == rules and systemd.is_running(systemd.show(UNIT)):  # noqa: SIM102
            if changes.make(f"repair the nftables table {TABLE}"):
                run("nft", "-f", RULES)
    files = {RULES: rules, UNITS / f"{UNIT}.service": _UNIT}
    wanted = [component.File(path=path, content=text, mode="0644", restart=True) for path, text in files.items()]
    component.converge(changes, wanted, UNIT, True, "restart", None, [])
    # Last, because they need the file.
    reload_marker = component.restart_marker(f"{UNIT}-drop-ins")
    for unit, text in _DROP_INS.items():
        if read_text(_drop_in(unit)) != text and changes.prepare(f"write {_drop_in(unit)}"):
            write_atomically(reload_marker, "")
        component.converge_text(changes, _drop_in(unit), text)
    if reload_marker.exists() and not changes.check_mode:
        run("systemctl", "daemon-reload")
        reload_marker.unlink()
    return {"lacks_nft": False}


def remove() -> None:
    """The caller has systemd reload its units."""
    for unit in _DROP_INS:
        _drop_in(unit).unlink(missing_ok=True)
    attempt("systemctl", "disable", "--now", UNIT)
    attempt("nft", "delete", "table", *TABLE.split())
    for path in (UNITS / f"{UNIT}.service", RULES):
        path.unlink(missing_ok=True)
