"""Certificates for the platform's web servers: from the cluster's CA, which every host trusts, and the site's own."""

from __future__ import annotations

import base64
import json
import secrets
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, attempt, run
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import PKI
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.kube.objects import SERVER_SIDE

# The longest that Apple's systems accept.
_DAYS = 825
# So that one `apply` a year is enough.
_RENEW_S = 400 * 86400
SITE_SECRET = "site-tls"


class SiteCertificate(TypedDict):
    chain: str
    problems: list[str]


def _is_address(host: str) -> bool:
    return host.replace(".", "").isdigit()


def is_good(pem: str, host: str) -> bool:
    named = ["-verify_ip", host] if _is_address(host) else ["-verify_hostname", host.replace("*", "any")]
    fits = ["openssl", "verify", "-CAfile", str(PKI / "ca.crt"), *named]
    lasts = ["openssl", "x509", "-noout", "-checkend", str(_RENEW_S)]
    return not any(attempt(*command, stdin=pem).returncode for command in (fits, lasts))


def issue(
    host: str, name: str, usage: str = "serverAuth", more: Sequence[str] = (), days: int = _DAYS
) -> dict[str, str]:
    hosts = ",".join(f"IP:{own}" if _is_address(own) else f"DNS:{own}" for own in (host, *more))
    key = run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    with tempfile.TemporaryDirectory(dir="/run") as folder:
        (key_file := Path(folder, "key")).write_text(key)
        (uses := Path(folder, "uses")).write_text(f"subjectAltName={hosts}\nextendedKeyUsage={usage}\n")
        request = run("openssl", "req", "-new", "-key", key_file, "-subj", f"/CN={name}")
        signer = ["-CA", str(PKI / "ca.crt"), "-CAkey", str(PKI / "ca.key"), "-set_serial", str(secrets.randbits(120))]
        pem = run("openssl", "x509", "-req", *signer, "-days", str(days), "-extfile", uses, stdin=request)
    return {"tls.crt": pem, "tls.key": key}


def _stored(address: str, namespace: str, name: str) -> str:
    secret = Api(address).find(f"/api/v1/namespaces/{namespace}/secrets/{name}") or {}
    return base64.b64decode(secret.get("data", {}).get("tls.crt", "")).decode()


def _store(address: str, namespace: str, name: str, pair: Mapping[str, str]) -> None:
    data = {file: base64.b64encode(text.encode()).decode() for file, text in pair.items()}
    space = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": data}
    Kubectl(address).run("apply", *SERVER_SIDE, stdin=f"{json.dumps(space)}\n{json.dumps(secret)}")


def ensure(changes: Changes, address: str, namespace: str, name: str, hosts: Sequence[str]) -> str:
    """Returns the certificate."""
    pem = _stored(address, namespace, name)
    if not all(is_good(pem, host) for host in hosts) and changes.make(f"issue the certificate {name}"):
        pair = issue(hosts[0], name, more=hosts[1:])
        _store(address, namespace, name, pair)
        return pair["tls.crt"]
    return pem


def ensure_site_certificate(
    changes: Changes, address: str, namespace: str, own: SiteCertificate, key: str | None
) -> str:
    """Returns the chain. One that has problems is never installed, but stays if it is there."""
    is_stored = bool(own["chain"]) and _stored(address, namespace, SITE_SECRET) == own["chain"]
    if not key:
        problems = " ".join(own["problems"])
        if not is_stored:
            raise HostError(f"web.certificate cannot be installed: {problems}", "Run `aictl validate`.")
        changes.warnings.append(f"web.certificate: {problems}")
    elif not is_stored and changes.make("install the site's own certificate"):
        _store(address, namespace, SITE_SECRET, {"tls.crt": own["chain"], "tls.key": key})
    return str(own["chain"])


def remove_site_certificate(changes: Changes, address: str, namespace: str) -> None:
    if _stored(address, namespace, SITE_SECRET) and changes.make("remove the site's own certificate"):
        Kubectl(address).run("delete", f"secret/{SITE_SECRET}", f"--namespace={namespace}")
