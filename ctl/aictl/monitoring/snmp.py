"""snmp_exporter's settings: each switch's login, and its ports from the standard IF-MIB."""

import json
from collections.abc import Mapping

from aictl.site.model import Site

_TABLE, _WIDE_TABLE = "1.3.6.1.2.1.2.2.1", "1.3.6.1.2.1.31.1.1.1"
_NAME = f"{_WIDE_TABLE}.1"
_COLUMNS = {
    "ifOperStatus": (f"{_TABLE}.8", "gauge"),
    "ifInErrors": (f"{_TABLE}.14", "counter"),
    "ifOutErrors": (f"{_TABLE}.20", "counter"),
    "ifHCInOctets": (f"{_WIDE_TABLE}.6", "counter"),
    "ifHCOutOctets": (f"{_WIDE_TABLE}.10", "counter"),
    "ifHighSpeed": (f"{_WIDE_TABLE}.15", "gauge"),
}


def config(site: Site, secrets: Mapping[str, str]) -> str | None:
    """None if a key is missing. The protocols are those that `switch apply` sets."""
    logins = {}
    for name, host in site.monitoring.switches.items():
        keys = [secrets.get(f"hosts.{name}.snmp_{kind}") for kind in ("auth", "privacy")]
        if not host.switch or not all(keys):
            return None
        logins[name] = {"version": 3, "security_level": "authPriv", "username": host.switch.snmp_user}
        logins[name] |= {"password": keys[0], "priv_password": keys[1], "priv_protocol": "AES"}
        logins[name]["auth_protocol"] = "SHA256" if host.switch.dialect.startswith("huawei") else "SHA"
    by_port = {
        "indexes": [{"labelname": "ifIndex", "type": "gauge"}],
        "lookups": [{"labels": ["ifIndex"], "labelname": "ifName", "oid": _NAME, "type": "DisplayString"}],
    }
    metrics = [
        {"name": name, "oid": oid, "type": kind, "help": name} | by_port for name, (oid, kind) in _COLUMNS.items()
    ]
    walk = [_NAME, *(oid for oid, _ in _COLUMNS.values())]
    return json.dumps({"auths": logins, "modules": {"ports": {"walk": walk, "metrics": metrics}}})
