"""Runs one of the collection's playbooks for a site, over ansible-runner."""

import importlib.util
import json
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from aictl.engine import ssh
from aictl.engine.forks import forks_of
from aictl.engine.outcome import Failure, Outcome
from aictl.engine.run_state import Run
from aictl.environment import without_secrets
from aictl.errors import AictlError
from aictl.events import Step
from aictl.masking import masked
from aictl.paths import COLLECTION, COLLECTIONS_PATH
from aictl.secrets import PASSPHRASE_FILE, VAULT_PASSWORD_FILE
from aictl.site.model import Site
from aictl.site.request import Request

# Tells the playbook who runs it, and as which command.
RUN = "AICTL_RUN"
CALLER = "AICTL_CALLER"


def _environment(site: Site, config: Path, forks: int) -> dict[str, str]:
    # The user's own Ansible settings must not change what aictl does.
    inherited = {name: value for name, value in without_secrets().items() if not name.startswith("ANSIBLE_")}
    environment = inherited | {
        CALLER: str(os.getpid()),
        "ANSIBLE_CONFIG": str(config),
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS_PATH),
        "ANSIBLE_INVENTORY_ENABLED": "aictl.cluster.site",
        "ANSIBLE_INVENTORY_UNPARSED_FAILED": "1",
        "ANSIBLE_HOST_KEY_CHECKING": "1",
        "ANSIBLE_FORKS": str(forks),
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_DEPRECATION_WARNINGS": "0",
        # The default of 1 ms keeps a core busy while a long task runs.
        "ANSIBLE_INTERNAL_POLL_INTERVAL": "0.005",
        # The runner would drop a result of over 700 kB without a word.
        "MAX_EVENT_RES": str(1 << 40),
        # Ansible refuses to start in a locale that is missing or is not UTF-8.
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "LANGUAGE": "C",
    }
    if site.settings.ansible.strategy == "mitogen" and (mitogen := importlib.util.find_spec("ansible_mitogen")):
        environment["ANSIBLE_STRATEGY"] = "mitogen_linear"
        environment["ANSIBLE_STRATEGY_PLUGINS"] = str(Path(str(mitogen.origin)).parent / "plugins/strategy")
    return environment


@contextmanager
def _secret_pipe(path: Path, variable: str, secret: str | None) -> Iterator[dict[str, str]]:
    """A named pipe, so that it is in no argument, variable or file."""
    if secret is None:
        yield {}
        return
    os.mkfifo(path, 0o600)
    with open(os.open(path, os.O_RDWR), "wb", buffering=0) as pipe:
        pipe.write(os.fsencode(secret) + b"\n")
        yield {variable: str(path)}


def run_playbook(
    site: Site,
    playbook: str,
    *,
    check: bool = False,
    observer: Callable[[Step], None] | None = None,
    cancelled: threading.Event | None = None,
    log: TextIO | None = None,
    request: Request | None = None,
    passphrase: str | None = None,
    run: Run | None = None,
    forks: int | None = None,
) -> Outcome:
    from ansible_runner import Runner
    from ansible_runner.config.runner import RunnerConfig

    ssh.options(site)  # A bad key or config file is the user's error, not a failed run.
    outcome = Outcome()
    with (
        # The lock comes first, and its logins need not wait for Ansible to start.
        ssh.connecting_ahead(site, site.with_role("control") if run and not check else ()),
        tempfile.TemporaryDirectory(prefix="aictl-run-") as folder,
        _secret_pipe(Path(folder, "passphrase"), PASSPHRASE_FILE, passphrase) as pipe,
        _secret_pipe(Path(folder, "vault"), VAULT_PASSWORD_FILE, site.secrets.get("vault")) as vault_pipe,
    ):
        ansible_cfg = Path(folder, "ansible.cfg")
        ansible_cfg.touch()
        config = RunnerConfig(
            private_data_dir=folder,
            playbook=playbook,
            fact_cache_type="memory",
            quiet=True,
            settings={"pexpect_timeout": 0.2, "suppress_output_file": True},
        )
        config.prepare()
        runners_own = {name: value for name, value in config.env.items() if os.environ.get(name) != value}
        config.env = runners_own | _environment(site, ansible_cfg, forks or forks_of(site)) | pipe | vault_pipe
        config.env |= {RUN: json.dumps(run)} if run else {}
        # By this interpreter, because under pipx or sudo the right ansible-playbook is not on PATH.
        config.command = [sys.executable, "-P", "-m", "aictl.engine.playbook", "--inventory", str(site.file), "--diff"]
        config.command += [*(["--check"] if check else []), str(COLLECTION / "playbooks" / playbook)]
        if request:
            # Only the inventory plugin reads these, and never as templates.
            config.command.append(f"--extra-vars={json.dumps(request.as_extra_vars())}")
        if password := site.secrets.get("sudo"):
            # Typed at Ansible's prompt, so that it is in no argument, variable or file.
            config.command.append("--ask-become-pass")
            config.expect_passwords[re.compile(r"BECOME password.*:\s*$")] = password

        def on_status(status: dict[str, Any], runner_config: Any) -> None:
            if status["status"] == "running":  # The runner saves the whole environment there, secrets and all.
                Path(config.artifact_dir, "command").unlink(missing_ok=True)

        def on_event(event: dict[str, Any]) -> bool:
            if log and (text := event.get("stdout")):
                print(masked(text.replace("\r", "")), file=log, flush=True)
            if (step := outcome.take(event)) and observer:
                observer(step)
            return False

        def is_cancelled() -> bool:
            outcome.interrupted = bool(cancelled and cancelled.is_set())
            return outcome.interrupted

        runner = Runner(config, event_handler=on_event, status_handler=on_status, cancel_callback=is_cancelled)
        runner.run()
    if outcome.interrupted:
        advice = "Steps that must not be cut finish on their hosts."
        outcome.failures.append(Failure("", "", "interrupted", advice, code="cancelled"))
    elif runner.rc is None:
        advice = "Look in `aictl history` for a run that broke the lock, and check this machine's free memory."
        outcome.failures.append(Failure("", "", "Ansible was killed", advice))
    elif runner.rc and not outcome.failures:
        message = "Ansible stopped with status {status}: {output}"
        raise AictlError(message, "ansible_failed", status=runner.rc, output="\n".join(outcome.stray_output[-12:]))
    return outcome
