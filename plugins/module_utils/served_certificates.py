"""Certificates for the platform's web servers, from the cluster's own authority, which every host trusts."""

from __future__ import annotations

import base64
import hashlib
import json
import secrets
import tempfile
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.endpoints import PKI
from ansible_collections.aictl.cluster.plugins.module_utils.kubectl import Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.objects import SERVER_SIDE
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, attempt, run

# The longest that Apple's systems accept.
_DAYS = 825
# So that one `apply` a year is enough.
_RENEW_S = 400 * 86400


def is_good(pem: str, address: str) -> bool:
    fits = ["openssl", "verify", "-CAfile", str(PKI / "ca.crt"), "-verify_ip", address]
    lasts = ["openssl", "x509", "-noout", "-checkend", str(_RENEW_S)]
    return not any(attempt(*command, stdin=pem).returncode for command in (fits, lasts))


def issue(address: str, name: str, usage: str = "serverAuth") -> dict[str, str]:
    key = run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    with tempfile.TemporaryDirectory(dir="/run") as folder:
        (key_file := Path(folder, "key")).write_text(key)
        (uses := Path(folder, "uses")).write_text(f"subjectAltName=IP:{address}\nextendedKeyUsage={usage}\n")
        request = run("openssl", "req", "-new", "-key", key_file, "-subj", f"/CN={name}")
        signer = ["-CA", str(PKI / "ca.crt"), "-CAkey", str(PKI / "ca.key"), "-set_serial", str(secrets.randbits(120))]
        pem = run("openssl", "x509", "-req", *signer, "-days", str(_DAYS), "-extfile", uses, stdin=request)
    return {"tls.crt": pem, "tls.key": key}


def keep(changes: Changes, kubectl: Kubectl, namespace: str, name: str, address: str) -> str:
    """Returns the certificate's digest."""
    found = kubectl.run("get", f"secret/{name}", f"--namespace={namespace}", "--ignore-not-found", "--output=json")
    pem = base64.b64decode(json.loads(found or "{}").get("data", {}).get("tls.crt", "")).decode()
    if not is_good(pem, address) and changes.make(f"issue the certificate {name}"):
        pem = (pair := issue(address, address))["tls.crt"]
        data = {file: base64.b64encode(text.encode()).decode() for file, text in pair.items()}
        space = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
        secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": namespace},
            "data": data,
        }
        kubectl.run("apply", *SERVER_SIDE, stdin=f"{json.dumps(space)}\n{json.dumps(secret)}")
    return hashlib.sha256(pem.encode()).hexdigest()[:16]
