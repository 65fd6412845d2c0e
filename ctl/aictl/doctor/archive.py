"""The support archive, with the secrets taken out."""

import io
import json
import os
import re
import tarfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import aictl
from aictl.engine import ssh, vault
from aictl.engine.runner import ask_hosts
from aictl.files import write_atomically
from aictl.site.model import Site

REMOVED = "<removed>"
_RECENT_RUNS = 5
_NAMES = r"[\w.-]*(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|certificate[_-]?key|key[_-]data|auth_pass)\w*"
# The first group stays.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
        r"()\beyJ[\w-]+\.[\w-]+\.[\w-]*",
        r"(\b[a-z0-9]{6}\.)[a-z0-9]{16}\b",
        r"(?i)(\b(?:Bearer|Basic) )[\w.+/=-]{8,}",
        r"(://[^\s/:@]+:)[^\s/@]+(?=@)",
        r"(?i)([?&](?:key|sign)=)[^\s&\"]+",
        rf"(?i)((?<![\w.-]){_NAMES}\\?[\"']?[ \t]*[:=][ \t]*)(?:\\?\"[^\"\n]*\"|'[^'\n]*'|[^\s,}}]+)",
        rf"(?i)((?<![\w.-])--{_NAMES} +)\S+",
    )
]


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, REMOVED).replace(json.dumps(secret)[1:-1], REMOVED)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{REMOVED}", text)
    return text


def _known_secrets(site: Site) -> Iterator[str]:
    yield from (os.environ.get(name, "") for name in (ssh.SUDO_PASSWORD, ssh.LOGIN_PASSWORD, "AICTL_PASSPHRASE"))
    yield vault.password() or ""
    with suppress(vault.Locked):
        yield from vault.read(site).values()


def _own_files(site: Site) -> dict[str, str]:
    runs = sorted((site.folder / ".aictl" / "runs").glob("*"))[-_RECENT_RUNS:]
    paths = [site.file, site.folder / "overrides.yml", *site.folder.glob("hardware_profiles/*.yml")]
    paths += [path for run in runs for path in run.glob("*")]
    return {f"site/{p.relative_to(site.folder)}": p.read_text(errors="replace") for p in paths if p.is_file()}


def write(site: Site, diagnosis: dict[str, Any], file: Path) -> list[str]:
    """Returns the hosts that gave nothing."""
    secrets = list(_known_secrets(site))
    files = _own_files(site) | {
        "doctor.json": json.dumps({"format": 1, "aictl": aictl.__version__} | diagnosis, indent=2)
    }
    outcome = ask_hosts(site, "evidence.yml")
    missing = {failure.host: failure.cause for failure in outcome.failures}
    files |= {f"hosts/{host}/missing.txt": cause for host, cause in missing.items()}
    for host, result in outcome.results.items():
        named = result.get("evidence", {}).items()
        files |= {f"hosts/{host}/{name}": text for name, text in named if ".." not in PurePosixPath(name).parts}
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in sorted(files.items()):
            entry, content = (
                tarfile.TarInfo(f"{site.settings.name}-support/{name}"),
                redacted(text, secrets).encode(errors="replace"),
            )
            entry.size, entry.mtime, entry.mode = len(content), int(time.time()), 0o600
            archive.addfile(entry, io.BytesIO(content))
    write_atomically(file, packed.getvalue(), 0o600)
    return sorted(missing)
