"""Packages of Debian and Ubuntu. The host's own apt sources are neither used nor changed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils import systemd
from ansible_collections.aictl.cluster.plugins.module_utils.apt import parse_index
from ansible_collections.aictl.cluster.plugins.module_utils.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.component import converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.files import HEADER, read_text
from ansible_collections.aictl.cluster.plugins.module_utils.package_manager import STALE_BUNDLE, UNIT, WORK
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, HostError, attempt, retry, run

# chrony takes their place.
TIME_DAEMONS = {"ntp", "ntpsec", "openntpd", "systemd-timesyncd"}
UNATTENDED = ["Environment=DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1"]
_BULK = {"Conffiles", "Description", "Homepage", "Maintainer", "Original-Maintainer"}
_SETTINGS = {
    "Dir::Etc::SourceList": WORK / "sources.list",
    "Dir::Etc::SourceParts": "-",
    "Dir::State::Lists": WORK / "lists",
    "Dir::Cache::pkgcache": "",
    "Dir::Cache::srcpkgcache": "",
    "APT::Sandbox::User": "root",
    "DPkg::Lock::Timeout": 600,
    "DPkg::Use-Pty": 0,
    "DPkg::Options::": "--force-confold",
}
APT = ["apt-get", *(f"-o{name}={value}" for name, value in _SETTINGS.items())]


class Apt:
    def missing(self, names: Sequence[str]) -> list[str]:
        listing = attempt("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\\n", *names).stdout
        return [name for name in names if f"{name} installed" not in listing.splitlines()]

    def install(self, names: Sequence[str], index: str, source: Mirrors, wait: bool = True) -> None:
        self._carry_out(["install", *names], index, source, wait=wait)

    def versions(self) -> dict[str, str]:
        listing = run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\\n")
        return dict(re.findall(r"(?m)^installed (\S+) (\S+)", listing))

    def install_exactly(self, versions: Mapping[str, str | None], index: str, source: Mirrors, expendable: str) -> None:
        names = [f"{name}={version}" if version else name for name, version in versions.items()]
        self._carry_out(["install", "--allow-downgrades", *names], index, source, expendable)

    def update(self, index: str, source: Mirrors) -> None:
        self._carry_out(["upgrade", "--with-new-pkgs"], index, source)

    def installed(self, unheld: Sequence[str]) -> str:
        """dpkg's status file, less the bulk that apt does not need."""
        stanzas = []
        for entry in parse_index(read_text(Path("/var/lib/dpkg/status"))):
            if entry["Package"] in unheld:
                entry["Status"] = entry["Status"].replace("hold ", "install ")
            stanzas.append("".join(f"{field}: {value}\n" for field, value in entry.items() if field not in _BULK))
        return "\n".join(stanzas).encode(errors="replace").decode()

    def _carry_out(
        self, action: Sequence[str], index: str, source: Mirrors, expendable: str = "(?!)", wait: bool = True
    ) -> None:
        if any(Path("/var/lib/dpkg/updates").iterdir()):  # dpkg lost power; apt refuses to go on until it has finished.
            systemd.run_uncut(UNIT, ["dpkg", "--configure", "--pending", "--force-confold"], UNATTENDED)
        (WORK / "lists" / "partial").mkdir(parents=True)
        source.fetch(index, WORK / "Packages")
        (WORK / "sources.list").write_text(f"deb [trusted=yes] file:{WORK} ./\n")
        install = [*APT, "--yes", "--no-install-recommends", *action]
        run(*APT, "update")
        try:
            planned = run(*install, "--simulate")
        except HostError as error:
            raise HostError(str(error), STALE_BUNDLE) from error
        removed = set(re.findall(r"(?m)^Remv ([^\s:]+)", planned)) - TIME_DAEMONS
        if lost := sorted(name for name in removed if not re.search(expendable, name)):
            raise HostError(f"apt would remove {', '.join(lost)}", "Settle that conflict on the host by hand.")
        needed = set(re.findall(r"(?m)^Inst ([^\s:]+)", planned))
        for entry in parse_index((WORK / "Packages").read_text(encoding="utf-8")):
            if entry["Package"] in needed:
                source.fetch(entry["SHA256"], WORK / entry["Filename"])
        systemd.run_uncut(UNIT, install, UNATTENDED, wait)

    def held(self) -> list[str]:
        listing = run("dpkg-query", "--show", "--showformat=${db:Status-Want} ${Package}\\n")
        return re.findall(r"(?m)^hold (\S+)", listing)

    def set_held(self, names: Sequence[str], held: bool) -> None:
        selections = "".join(f"{name} {'hold' if held else 'install'}\n" for name in names)
        # Unlike apt, dpkg does not wait for a lock that an automatic update holds.
        retry(lambda: run("dpkg", "--set-selections", stdin=selections), 600, pause=2)

    def limit_automatic_updates(self, changes: Changes, allowed: bool) -> None:
        lines = ["// Managed by aictl.", 'Unattended-Upgrade::Automatic-Reboot "false";']
        lines += [] if allowed else ['APT::Periodic::Unattended-Upgrade "0";']
        converge_text(changes, Path("/etc/apt/apt.conf.d/99zz-aictl"), "".join(f"{line}\n" for line in lines))
        if Path("/etc/needrestart").exists():
            # Ubuntu restarts every service that uses an updated library, on all hosts within the same hour.
            rule = "$nrconf{override_rc}{qr(^(?:aictl-.*|containerd|haproxy|keepalived|kubelet)\\.service$)} = 0;"
            converge_text(changes, Path("/etc/needrestart/conf.d/aictl.conf"), f"{HEADER}{rule}\n")
