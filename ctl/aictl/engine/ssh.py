"""How a site's hosts are reached. Ansible and the direct commands share these options, and so their connections."""

import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aictl.errors import AictlError, BadInput
from aictl.files import add_line
from aictl.masking import masked_value
from aictl.secrets import Secrets
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import C_LOCALE

CONNECT_TIMEOUT_S = 10
# ssh's own exit status, as opposed to the remote command's.
SSH_FAILED = 255
# Goes before a remote command. Without it, that would get the host's language, or the one that ssh sends along.
IN_C_LOCALE = ("env", *(f"{name}={value}" for name, value in C_LOCALE.items()))
# For Ansible, which builds its own command lines and knows sudo's refusals only in English.
ASK_FOR_C_LOCALE = ("-o", "SetEnv=LC_ALL=C")
SUDO_ASKS_AGAIN = "Sorry, try again"

_ADVICE = {
    ("REMOTE HOST IDENTIFICATION HAS CHANGED", "Host key verification failed", "host key checking"): (
        "its SSH host key is not the pinned one",
        "If you reinstalled the host, run `aictl node replace` with --new-host-key, or remove its line from the site's "
        "known_hosts. If not, find out who answers there.",
    ),
    ("Incorrect sudo password", "sudo password is incorrect", "incorrect password attempt", SUDO_ASKS_AGAIN): (
        "sudo refused the password",
        "Run again with the right one.",
    ),
    ("Missing sudo password", "sudo password is required", "sudo: a password is required"): (
        "sudo wants a password",
        "Run `aictl --ask-sudo-password ...`, or set AICTL_SUDO_PASSWORD.",
    ),
    ("Permission denied", "SSH authentication is incorrect", "SSH password"): (
        "SSH refused the login",
        "Check ssh.user and ssh.key in the site file, and the user's authorized_keys on the host. For a host that has "
        "only a password, run `aictl bootstrap`.",
    ),
    ("/run/netns/",): ("the network namespace in the site's ssh.config is gone", "If it is a lab, run `aictl lab up`."),
}
REFUSALS = [sign for signs in _ADVICE for sign in signs if "netns" not in sign]


def recognize(message: str) -> tuple[str, str] | None:
    return next((found for signs, found in _ADVICE.items() if any(sign in message for sign in signs)), None)


def explain(message: str) -> tuple[str, str]:
    """The cause of a failed connection, and what to do next."""
    if explanation := recognize(message):
        return explanation
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    # The wording for a ProxyCommand that could not connect.
    detail = "no answer" if not lines or "proxy dialer" in message else lines[-1]
    advice = "Check its power, its network and its sshd."
    # This is all that ssh says when a jump host refuses.
    if "Connection closed by" in message:
        advice += " If you use a jump host, it must take the site's key, and have AllowTcpForwarding on."
    return f"cannot be reached over SSH ({detail})", advice


def _socket_folder() -> Path:
    # Short, because the path of a socket has room for about a hundred bytes.
    base = tempfile.gettempdir()
    folder = Path(base if len(base) < 30 else "/tmp", f"aictl-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        message = "{folder} must belong to you alone. Remove it, or set TMPDIR."
        raise AictlError(message, "socket_folder_unsafe", folder=folder)
    return folder


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"') + '"'


def _existing(site: Site, setting: str, text: str) -> Path:
    if not (path := site.resolve(text)).is_file():
        message = "ssh.{setting} names {file}, which is not a file. Correct it in the site file."
        raise BadInput(message, "ssh_file_missing", setting=setting, file=masked_value(str(path)))
    return path


def _through_jump_host(jump: str, direct: list[str]) -> list[str]:
    """ProxyJump would reach the jump host without the site's key and pinned host keys."""
    # No shared connection: a tunnel through one would be cut whenever that one's own time is up.
    command = shlex.join(["ssh", "-o", "ControlPath=none", "-o", "BatchMode=yes", *direct, f"ssh://{jump}"])
    return ["-o", f"ProxyCommand={command.replace('%', '%%')} -W %h:%p", "-o", "ProxyUseFdpass=no"]


def _as_options(settings: list[str]) -> list[str]:
    return [word for setting in settings for word in ("-o", setting)]


def pinning(known_hosts: Path) -> list[str]:
    """The options that need no site."""
    return _as_options(
        [
            f"UserKnownHostsFile={_quoted(known_hosts)}",
            "StrictHostKeyChecking=accept-new",
            "HashKnownHosts=no",
            "UpdateHostKeys=no",
            # It hides sshd's banner, which would pass for the cause of a failure.
            "LogLevel=ERROR",
            f"ConnectTimeout={CONNECT_TIMEOUT_S}",
        ]
    )


def options(site: Site) -> list[str]:
    """Everything but the user, the port and the host."""
    ssh = site.settings.ssh
    config = _existing(site, "config", ssh.config) if ssh.config else None
    # The same address can lead elsewhere from another site, or once the config is rewritten.
    scope = hashlib.sha256(f"{site.folder}{ssh}{config and config.stat().st_mtime_ns}".encode()).hexdigest()[:8]
    settings = [
        "ServerAliveInterval=3",
        "ServerAliveCountMax=4",
        "ControlMaster=auto",
        # On many hosts, minutes pass between two tasks of one host, and a login costs more than most tasks.
        "ControlPersist=10m",
        f"ControlPath={_socket_folder()}/{scope}-%C",
        *([f"IdentityFile={_quoted(_existing(site, 'key', ssh.key))}"] if ssh.key else []),
    ]
    direct = [*(["-F", str(config)] if config else []), *pinning(known_hosts_file(site)), *_as_options(settings)]
    return [*_through_jump_host(ssh.jump, direct), *direct] if ssh.jump else direct


def command(site: Site, host: str, *flags: str) -> list[str]:
    """ssh's arguments, up to the remote command. `flags` come first, and so win over the site's."""
    ssh = site.settings.ssh
    address = str(site.servers[host].address)
    return ["ssh", *flags, *options(site), "-l", ssh.user, "-p", str(ssh.port), "--", address]


@contextmanager
def connecting_ahead(site: Site, hosts: Iterable[str]) -> Iterator[None]:
    """Opens shared connections in the background. Whoever needs one later reports what is wrong with it."""
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    logins = [subprocess.Popen(unattended(site, host, "true"), **quiet) for host in hosts]
    try:
        yield
    finally:
        for login in logins:
            login.kill()
            login.wait()


def sudo(user: str, with_password: bool, *flags: str) -> list[str]:
    """What goes before a command, to run it as root. With a password, it wants that as the first line of its input."""
    if user == "root":
        return [*IN_C_LOCALE]
    asking = ["-S", "-p", ""] if with_password else ["-n"]
    # Once so that a refusal can be recognized, and again because sudo makes a new environment.
    return [*IN_C_LOCALE, "sudo", *asking, *flags, *IN_C_LOCALE]


def as_root(site: Site, *words: str) -> list[str]:
    return [*sudo(site.settings.ssh.user, bool(site.secrets.get("sudo"))), *words]


def _without_prompts(site: Site, host: str, words: Iterable[str]) -> list[str]:
    return [*command(site, host, "-o", "BatchMode=yes"), shlex.join(words)]


def unattended(site: Site, host: str, *words: str) -> list[str]:
    """Runs these words there, and never prompts."""
    return _without_prompts(site, host, [*IN_C_LOCALE, *words])


def root_command(site: Site, host: str, *words: str) -> list[str]:
    """It wants `password_line` as the start of its input."""
    return _without_prompts(site, host, as_root(site, *words))


def password_line(secrets: Secrets) -> str:
    """sudo takes it only if it needs a password, so the command must bear finding it."""
    return f"{secrets.get('sudo') or ''}\n"


def run_as_root(
    site: Site, host: str, *words: str, stdin: str = "", timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    given = password_line(site.secrets) + stdin
    return subprocess.run(
        root_command(site, host, *words), input=given, capture_output=True, text=True, timeout=timeout
    )


def known_hosts_file(site: Site) -> Path:
    return site.resolve(site.settings.ssh.known_hosts)


def _known_hosts_name(site: Site, address: str, port: int | None) -> str:
    """A switch has a `port` of its own. Servers have the site's."""
    port = port or site.settings.ssh.port
    return address if port == 22 else f"[{address}]:{port}"


def pinned_host_keys(site: Site, address: str, port: int | None = None) -> list[tuple[str, str]]:
    """The type and the base64 of each. ssh-keygen also finds the names that are hashed."""
    command = ["ssh-keygen", "-F", _known_hosts_name(site, address, port), "-f", str(known_hosts_file(site))]
    return re.findall(r"(?m)^[^#@\s]\S* (\S+) (\S+)", subprocess.run(command, capture_output=True, text=True).stdout)


def pin_host_key(site: Site, address: str, key: str, port: int | None = None) -> None:
    add_line(known_hosts_file(site), f"{_known_hosts_name(site, address, port)} {key}")


def forget_host_key(site: Site, address: str) -> None:
    if (file := known_hosts_file(site)).exists():
        name = _known_hosts_name(site, address, None)
        subprocess.run(["ssh-keygen", "-R", name, "-f", file], check=True, capture_output=True)
