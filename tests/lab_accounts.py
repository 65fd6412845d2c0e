"""Tenants and users as the cluster really has them, read with kubectl alone."""

import base64
import csv
import json
import signal
import subprocess
import sys

import bcrypt

from lab_site import ROOT


def records(site):
    """Of each user, with the password's hash."""
    secrets = site.get("secrets", "--namespace=aictl-users", "--selector=aictl.cluster/tenant")["items"]
    return {item["metadata"]["name"]: json.loads(base64.b64decode(item["data"]["record"])) for item in secrets}


def is_password_of(record, password):
    return bcrypt.checkpw(password.encode(), record["password"].encode())


def passwords_in(file):
    with open(file, encoding="utf-8-sig") as stream:
        return {row["Username"]: row["Password"] for row in csv.DictReader(stream)}


def kill_at_write(site, number, *arguments):
    """Says whether the command came so far."""
    command = [sys.executable, ROOT / "tests/killed_at_write.py", str(number), "-C", site.folder, *arguments, "--yes"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def stored_secrets(site, host):
    """How each Secret begins in etcd itself."""
    pki = "/etc/kubernetes/pki/etcd"
    asked = {"key": "L3JlZ2lzdHJ5L3NlY3JldHMv", "range_end": "L3JlZ2lzdHJ5L3NlY3JldHMw"}  # /registry/secrets/
    script = f"""
import json, ssl, urllib.request
context = ssl._create_unverified_context()
context.load_cert_chain("{pki}/healthcheck-client.crt", "{pki}/healthcheck-client.key")
answer = urllib.request.urlopen("https://127.0.0.1:2379/v3/kv/range", b'{json.dumps(asked)}', context=context)
print(*(entry["value"][:36] for entry in json.load(answer)["kvs"]))
"""
    said = site.run("ssh", host, "--", "python3", stdin=script).stdout
    return {base64.b64decode(start).decode(errors="replace") for start in said.split()}
