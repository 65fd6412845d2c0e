"""The site's secrets, in an ansible-vault file beside cluster.yml."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from aictl.errors import AictlError, BadInput
from aictl.files import locked, write_atomically
from aictl.site.model import Site
from aictl.site.wording import unknown

FILE = "secrets.yml"
FORMAT = 1
PASSWORD = "AICTL_VAULT_PASSWORD"
PASSWORD_FILE = "AICTL_VAULT_PASSWORD_FILE"
# These are typed into a switch's command line, where a space or a ? would start something else.
_IN_COMMANDS = ("snmp_auth", "snmp_privacy", "mlag")


class Locked(BadInput):
    """No vault password was given."""


def names(site: Site) -> list[str]:
    """Of the secrets that the site needs."""
    found = [f"hosts.{name}.password" for name, host in site.devices.items() if host.array or host.switch]
    for name, switch in site.switches.items():
        found += [f"hosts.{name}.{key}" for key in ("snmp_auth", "snmp_privacy") if switch.snmp_user]
        if name < site.wiring.peers.get(name, "") and switch.dialect == "huawei-ce" and not switch.old_mlag:
            found.append(f"hosts.{name}.mlag")
    mounts = site.storage.mounts.items()
    return sorted([*found, *(f"mounts.{n}.password" for n, mount in mounts if mount.user or mount.kind == "beegfs")])


@cache
def _first_line(file: str) -> str:
    """Read once, as it may be a pipe."""
    with open(file, "rb", buffering=0) as stream:
        return os.fsdecode(stream.readline()).rstrip("\r\n")


def password() -> str | None:
    file = os.environ.get(PASSWORD_FILE) or os.environ.get("ANSIBLE_VAULT_PASSWORD_FILE")
    return os.environ.get(PASSWORD) or (_first_line(os.path.expanduser(file)) if file else None)


def _cipher() -> Any:
    from ansible.parsing.vault import VaultLib, VaultSecret

    if not (text := password()):
        raise Locked(f"the vault's password is needed. Run `aictl --ask-vault-password ...`, or set {PASSWORD}.")
    return VaultLib([("default", VaultSecret(os.fsencode(text)))])


def read(site: Site) -> dict[str, str]:
    from ansible.errors import AnsibleError

    if not (file := site.folder / FILE).exists():
        return {}
    if not (sealed := file.read_bytes().removeprefix(b"\xef\xbb\xbf")).startswith(b"$ANSIBLE_VAULT"):
        raise BadInput(f"{file} is not encrypted. Run `ansible-vault encrypt` on it.")
    try:
        found = yaml.load(_cipher().decrypt(sealed), yaml.BaseLoader) or {}
    except AnsibleError:
        raise BadInput(f"{file} does not open: the vault's password is wrong, or the file is damaged.") from None
    except yaml.YAMLError:  # Its message would quote a secret.
        found = None
    if not isinstance(found, dict) or not all(isinstance(value, str) for value in found.values()):
        raise BadInput(f"{file} must hold `name: value` lines. Correct it with `ansible-vault edit`.")
    if found.pop("format", str(FORMAT)) != str(FORMAT):
        raise BadInput(f"{file} was written by a newer aictl. Use that version.")
    return found


def _checked(name: str, value: str) -> str:
    if not value or not value.isprintable():
        raise BadInput(f"the secret {name} must be one line of text.")
    if name.endswith(_IN_COMMANDS) and not re.fullmatch(r"[\w!#$%&*+,./:=@^~-]{8,64}", value, re.ASCII):
        raise BadInput(f"the secret {name} needs 8 to 64 letters, digits and characters of !#$%&*+,./:=@^_~-.")
    return value


def secret(site: Site, name: str) -> str:
    if name not in (found := read(site)):
        raise BadInput(f"the secret {name} is not set. Run `aictl secret set {name}`.")
    return _checked(name, found[name])


def store(site: Site, name: str, value: str) -> None:
    if name not in names(site) and not re.fullmatch(r"mounts\.[a-z0-9-]+\.password", name):
        raise BadInput(unknown("secret", name, names(site)))
    with locked(site.folder / ".aictl" / "secrets.lock"):
        secrets = {"format": FORMAT, **read(site), name: _checked(name, value)}
        write_atomically(site.folder / FILE, _cipher().encrypt(yaml.safe_dump(secrets)), 0o600)


def _refusal_note(site: Site, host: str) -> tuple[Path, str]:
    """Each write of the vault changes its digest, which says nothing about what is in it."""
    return site.folder / ".aictl" / "refused" / host, hashlib.sha256((site.folder / FILE).read_bytes()).hexdigest()


def _refused(host: str, when: str) -> AictlError:
    advice = f"Run `aictl secret set hosts.{host}.password`; until then it is not tried again."
    return AictlError(f"{host} {when} the login, and more tries would lock the account. {advice}")


def device_password(site: Site, host: str) -> str:
    value, (note, digest) = secret(site, f"hosts.{host}.password"), _refusal_note(site, host)
    if note.exists() and note.read_text() == digest:
        raise _refused(host, "has refused")
    return value


def note_refusal(site: Site, host: str) -> AictlError:
    write_atomically(*_refusal_note(site, host))
    return _refused(host, "refused")
