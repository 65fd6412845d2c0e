"""The words that may follow `aictl`. Only the area of the one that is typed is imported, so aictl starts quickly."""

from importlib import import_module
from typing import Any, NamedTuple

from typer.core import TyperGroup

from aictl.cli.invocation import is_student_edition
from aictl.cli.usage_errors import MaskingGroup


class Entry(NamedTuple):
    # Its module in `aictl.cli.areas`.
    area: str
    summary: str


ADMIN_MENU = {
    "init": Entry("site", "Create a site from an example."),
    "validate": Entry("site", "Check the site's files, and list every error."),
    "plan": Entry("cluster", "Show what `apply` would change."),
    "apply": Entry("cluster", "Make the hosts match the site."),
    "status": Entry("status", "Show the state of compute, network, storage and management."),
    "history": Entry("status", "List who ran what on the cluster."),
    "versions": Entry("status", "Show what the site pins, and what each host runs."),
    "kubectl": Entry("access", "Run kubectl as the cluster's administrator."),
    "kubeconfig": Entry("access", "Print the administrator's kubeconfig."),
    "ssh": Entry("access", "Open a shell on a host, or run a command there."),
    "bootstrap": Entry("bootstrap", "Log in by password, and set up the key, sudo and Python."),
    "doctor": Entry("status", "Find what is wrong, causes first."),
    "top": Entry("monitoring", "Show each card's load and users, live."),
    "dashboards": Entry("monitoring", "Show where Grafana, Prometheus and Alertmanager are."),
    "accept": Entry("accept", "Judge the cluster against checklists, and write the report."),
    "drill": Entry("accept", "Lose a host, or restore a backup into a scratch etcd."),
    "reset": Entry("cluster", "Delete the cluster from every host."),
    "burnin": Entry("cards", "Run an all-reduce over each host's cards."),
    "node": Entry("node", "Add, remove, replace, drain and reboot hosts."),
    "upgrade": Entry("upgrade", "Upgrade Kubernetes, containerd, add-ons, card drivers and OS packages."),
    "backup": Entry("backup", "Back up and restore etcd, the cluster's CAs and the site."),
    "certs": Entry("certs", "See when the cluster's certificates end, and renew them."),
    "cluster": Entry("cluster", "Stop, start and recover the whole cluster."),
    "hardware": Entry("hardware", "Read the hosts' hardware, and check it against what was ordered."),
    "mig": Entry("cards", "Partition NVIDIA cards into instances that are isolated in hardware."),
    "gpu": Entry("cards", "List the cards of either vendor, and share them between tasks."),
    "storage": Entry("storage", "Shares, their mounts, and the hosts' own disks."),
    "cache": Entry("storage", "Keep copies of datasets on the nodes' own disks."),
    "package": Entry("packages", "Offer Python packages to workspaces and jobs, with no internet."),
    "network": Entry("network", "Set up the hosts' bonds and VLANs, and check the cables."),
    "switch": Entry("network", "Configure the switches from the site's cables."),
    "bundle": Entry("bundle", "Carry all that a site needs to where there is no network."),
    "catalog": Entry("bundle", "Check and maintain a release catalog."),
    "inventory": Entry("inventory", "Exchange the list of hosts with a spreadsheet."),
    "bmc": Entry("bmc", "Read, power and boot servers through their BMCs."),
    "os": Entry("os_install", "Install the hosts' operating system, unattended."),
    "tenant": Entry("accounts", "Give classes and groups a share of the cluster."),
    "user": Entry("accounts", "Let people in, and out."),
    "timetable": Entry("accounts", "Book cards for weekly lessons."),
    "alerts": Entry("monitoring", "See, silence and test the alerts."),
    "report": Entry("report", "Reports on the cluster."),
    "evidence": Entry("accept", "Attach photos and documents to the manual clauses."),
    "secrets": Entry("secrets", "Keep the passwords of hosts, devices and mounts in the site's vault."),
    "site": Entry("site", "Keep this copy of the site in step with the cluster."),
    "profile": Entry("site", "List and show hardware profiles."),
    "lab": Entry("lab", "Run a site's hosts on this machine, to learn and rehearse on."),
}
USER_MENU = {
    "job": Entry("workloads", "Run training jobs."),
    "workspace": Entry("workloads", "See, stop and save workspaces."),
    "finetune": Entry("workloads", "Fine-tune language models with LLaMA-Factory."),
    "serve": Entry("workloads", "Offer a model at an OpenAI-compatible address."),
    "image": Entry("workloads", "Keep images in the cluster's registry."),
    "files": Entry("classroom", "Bring files to and from your home, and the class's folder."),
    "assignment": Entry("classroom", "Hand out a folder to a class, and collect it."),
    "class": Entry("classroom", "See your classes, and as a teacher their members and passwords."),
}
_ALIASES = {"secret": "secrets"}


class Menu(MaskingGroup):
    @property
    def entries(self) -> dict[str, Entry]:
        return USER_MENU if is_student_edition() else ADMIN_MENU | USER_MENU

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.entries)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        word = _ALIASES.get(cmd_name, cmd_name)
        if word not in self.entries:
            # Typer takes its suggestions from here.
            self.commands = dict.fromkeys(self.entries, self)
            return None
        area, summary = self.entries[word]
        commands = import_module(f"aictl.cli.areas.{area}").area.commands(word)
        if list(commands) == [word]:
            return commands[word]
        return TyperGroup(name=word, commands=commands, help=summary, no_args_is_help=True, rich_markup_mode=None)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(word, entry.summary) for word, entry in self.entries.items()])
