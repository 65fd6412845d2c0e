"""`aictl bootstrap`."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

from aictl.command import Hosts, Operation, Option
from aictl.engine import vault
from aictl.engine.forks import forks_of
from aictl.errors import AictlError
from aictl.onboard import keys
from aictl.onboard.bootstrap import DeliveredHost
from aictl.results import ChangeEntry, ChangeReport, Notice
from aictl.secrets import VARIABLES
from aictl.site.context import SiteContext
from aictl.site.intent import require_servers
from aictl.site.model import Site
from aictl.site.request import make_request


class _Passwords:
    """The vault's where it has one; else one for all, which is asked for when it is first needed."""

    def __init__(self, context: SiteContext, site: Site) -> None:
        self._prompts, self._typed, self._asking = context.prompts, context.secrets.get("login"), threading.Lock()
        if (site.folder / vault.FILE).exists():
            vault.unlock(context)
        self._stored = vault.read(site) if context.secrets.get("vault") or not self._typed else {}

    def typed_for(self, name: str) -> str | None:
        if f"hosts.{name}.password" in self._stored or ("login.password" in self._stored and not self._typed):
            return None
        with self._asking:
            if not self._typed and not self._prompts.can_ask_secret:
                raise AictlError(
                    "it needs a password. Run `aictl secrets set login.password`, or set {variable}.",
                    "secret_required",
                    variable=VARIABLES["login"],
                )
            self._typed = self._typed or self._prompts.ask_secret("the hosts' password")
        return self._typed


class BootstrappedHost(TypedDict):
    name: str
    fingerprint: str
    ready: bool


class BootstrapReport(ChangeReport):
    hosts: list[BootstrappedHost]


class Bootstrap(Operation):
    """Log in by password, and set up ssh.user with the key, sudo and Python.

    Example: aictl bootstrap --close-passwords
    """

    words = "bootstrap"
    hosts: Hosts = []
    user: Annotated[str, Option("Whose password it is, on hosts with no `first_user`.")] = "root"
    close_passwords: Annotated[bool, Option("Close SSH to passwords, once the key is proved.")] = False

    def run(self, context: SiteContext) -> BootstrapReport:
        names = make_request(hosts=self.hosts).hosts or list(context.site.servers)
        require_servers(context.site, names)
        context.require_confirmable()
        site = context.site if context.dry_run else keys.with_key(context.site)
        passwords = None if context.dry_run else _Passwords(context, site)
        changes: dict[str, list[str]] = {name: [] for name in names}
        errors: dict[str, str] = {}

        def look(name: str) -> DeliveredHost | None:
            try:
                (host := DeliveredHost(site, name)).look()
            except AictlError as error:
                errors[name] = str(error)
                return None
            return host

        def take_over(host: DeliveredHost) -> None:
            def password() -> str | None:
                return passwords.typed_for(host.name) if passwords else None

            user = site.servers[host.name].first_user or self.user
            try:
                context.raise_if_cancelled()
                for what in host.take_over(user, password, self.close_passwords, context.dry_run):
                    changes[host.name].append(what)
            except AictlError as error:
                errors[host.name] = str(error)

        with ThreadPoolExecutor(forks_of(site)) as pool:
            found = list(filter(None, pool.map(look, names)))
            for host in found:
                state = "pinned" if host.is_pinned else "new"
                context.say(f"{host.name}  {site.servers[host.name].address}  {host.fingerprint}  {state}")
            if found:
                context.confirm("Are these the hosts' keys?")
            list(pool.map(take_over, found))
        return BootstrapReport(
            changes=[ChangeEntry(host=name, what=what) for name, own in changes.items() for what in own],
            hosts=[
                BootstrappedHost(name=own.name, fingerprint=own.fingerprint, ready=own.name not in errors)
                for own in found
            ],
            errors=[Notice(where=name, message=message) for name, message in sorted(errors.items())],
        )
