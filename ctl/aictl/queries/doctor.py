"""`aictl doctor`."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

from aictl.command import Argument, Option, Query
from aictl.doctor import archive
from aictl.doctor.diagnosis import Diagnosis, diagnose
from aictl.engine import host_session
from aictl.engine.outcome import Outcome
from aictl.errors import BadInput
from aictl.queries.hosts import ask_hosts
from aictl.site.checks import diagnostic_checks
from aictl.site.context import SiteContext
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import probes, support_logs

# The host gives up on its probes first, and sends what the others have found.
_TIMEOUTS = host_session.SHORT._replace(answer_s=probes.DEADLINE_S + 10)


def _logs(context: SiteContext) -> Outcome:
    hosts = context.site.servers
    calls = {name: partial(support_logs.gather, address=str(host.address)) for name, host in hosts.items()}
    return ask_hosts(context, calls, host_session.LONG)


class Diagnose(Query):
    """Find what is wrong, causes first. It changes nothing, needs no API, and exits 1 on a finding.

    Example: aictl doctor --bundle
    """

    words = "doctor"
    file: Annotated[Path | None, Argument("The archive. By default SITE-support-TIME.tar.gz.")] = None
    bundle: Annotated[bool, Option("Also write a support archive, with the secrets taken out.")] = False

    def run(self, context: SiteContext) -> Diagnosis:
        site = context.site
        if self.file and not self.bundle:
            raise BadInput("a file is only for --bundle. Add that.", "missing_option")
        if self.file and self.file.exists():
            raise BadInput("{file} exists. Name another file.", "file_exists", file=self.file)
        calls = {name: partial(probes.report, **diagnostic_checks(site, name)) for name in site.servers}
        found = diagnose(site, ask_hosts(context, calls, _TIMEOUTS))
        if self.bundle:
            file = self.file or Path(f"{site.settings.name}-support-{time.strftime('%Y%m%d-%H%M%S')}.tar.gz")
            for host in archive.write(site, found, _logs(context), file):
                context.warn(f"{host} gave no logs.")
            context.say(f"Wrote {file}. It names hosts, addresses and users, so look through it before you send it.")
            found["bundle"] = str(file)
        return found

    def exit_code(self, result: Diagnosis) -> int:
        return 1 if result["findings"] else 0
