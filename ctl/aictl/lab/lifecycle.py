"""Brings a site's lab up and down."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address
from itertools import count, islice
from pathlib import Path

from aictl.errors import AictlError, BadInput
from aictl.files import locked, write_atomically
from aictl.lab import cabling, machine, network, settings
from aictl.lab.arm_tree import arm_tree
from aictl.lab.base_tree import base_tree
from aictl.lab.card_releases import catalog_with_cards
from aictl.lab.commands import run
from aictl.lab.device import Device
from aictl.lab.fitting import fit
from aictl.lab.host import Host
from aictl.lab.kinds import machine as _host
from aictl.lab.monitoring_releases import add_templates, catalog_with_monitoring
from aictl.lab.platform_releases import build_images, catalog_with_platform
from aictl.lab.releases import SOURCES, lab_catalog
from aictl.lab.state import Lab, labs_folder
from aictl.site.model import Site
from aictl.site.wording import unknown

SPARE_PROFILE = "cpu-node"


def require_version(version: str) -> None:
    if version not in SOURCES["kubernetes"]:
        raise BadInput(f"the lab has no Kubernetes {version}. Use --kubernetes {' or '.join(SOURCES['kubernetes'])}.")


def require_arm_hosts(site: Site, names: Collection[str], existing: Lab | None = None) -> None:
    x86 = (
        [address for name, address in existing.addresses.items() if name not in existing.arm_hosts] if existing else []
    )
    for name in names:
        if name in site.devices:
            raise BadInput(f"--arm: {name} is a NAS or a switch, and only a server can be arm64.")
        if name not in site.servers:
            raise BadInput(f"--arm: {unknown('server', name, site.servers)}")
        if str(site.servers[name].address) in x86:
            raise BadInput(f"--arm: {name} is an x86-64 host in this lab. Run `aictl lab down` first.")


def require_profiles(site: Site, names: Collection[str]) -> None:
    servers = [name for name, profile in site.profiles.items() if profile.kind == "server"]
    for name in set(names) - set(servers):
        raise BadInput(f"--spare-profile: {unknown('profile', name, servers)}")


def _free_addresses(site: Site, lab: Lab | None, wanted: int) -> list[str]:
    service = site.settings.networks.service
    taken = {service.gateway, site.settings.kubernetes.vip}
    taken |= {address for host in site.settings.hosts.values() for address in (host.address, host.bmc)}
    taken |= {a for h in site.devices.values() if h.array for a in (h.array.data_address, *h.array.other_controllers)}
    taken |= {IPv4Address(text.partition("/")[0]) for text in (lab.gateway, *lab.addresses.values())} if lab else set()
    highest = max(host.address for host in site.servers.values())
    free = (IPv4Address(number) for number in range(int(highest), int(service.cidr.broadcast_address)))
    found = list(islice((address for address in free if address not in taken), wanted))
    found += islice((a for a in service.cidr.hosts() if a < highest and a not in taken), wanted - len(found))
    if len(found) < wanted:
        raise BadInput(f"{service.cidr} has too few free addresses for the lab. Ask for fewer spares.")
    return [str(address) for address in found]


def _lay_out(
    site: Site, lab: Lab | None, base: Path, spares: int, virtual: bool, arm: Collection[str], profiles: Sequence[str]
) -> Lab:
    service = site.settings.networks.service
    if lab is None:
        gateway = f"{service.gateway or _free_addresses(site, None, 1)[0]}/{service.cidr.prefixlen}"
        lab = Lab(
            settings.lab_id_of(site.folder) or secrets.token_hex(4), str(site.folder), str(base), gateway, virtual
        )
    for name, host in site.servers.items():
        # A spare that has joined the site keeps its machine, whatever it is called there.
        if str(host.address) not in lab.addresses.values():
            if name in lab.addresses:
                raise BadInput(f"{name} is at {lab.addresses[name]} in this lab. Run `aictl lab down` to start anew.")
            lab.addresses[name] = str(host.address)
            if name in arm:
                lab.arm_hosts.append(name)
    names = (name for number in count(1) if (name := f"spare{number:02}") not in lab.addresses)
    for address in _free_addresses(site, lab, max(0, spares - len(lab.spares))):
        name = next(names)
        lab.addresses[name] = address
        profile = profiles[len(lab.spares)] if len(lab.spares) < len(profiles) else SPARE_PROFILE
        lab.spares.append({"name": name, "address": address, "profile": profile})
    return lab


def require_room(site: Site, spares: int, virtual: bool, arm: Collection[str], existing: Lab | None = None) -> None:
    # By address, since a spare may have joined the site under another name.
    booted = set(existing.addresses.values()) if existing else set()
    new = {name: host for name, host in site.servers.items() if str(host.address) not in booted}
    spares = max(0, spares - len(existing.spares)) if existing else spares
    machines = len(new) + spares if virtual else sum(name in arm for name in new)
    control_hosts = 0 if virtual else sum("control" in host.roles for name, host in new.items() if name not in arm)
    other_hosts = len(new) + spares - machines - control_hosts
    if lacking := machine.shortcomings(control_hosts, other_hosts, labs_folder(), machines):
        raise AictlError("the lab cannot run here. It needs:\n" + "\n".join(f"  - {item}" for item in lacking))


def existing_lab(site_folder: Path) -> Lab | None:
    """Only root can read a lab's record."""
    lab_id = settings.lab_id_of(site_folder)
    return Lab.read(lab_id) if lab_id and os.geteuid() == 0 else None


def up(
    site: Site,
    spares: int,
    virtual: bool,
    arm: Collection[str],
    say: Callable[[str], None],
    cards: bool = True,
    spare_profiles: Sequence[str] = (),
    nvme: int = 0,
    blank: Collection[str] = (),
    vm_hosts: Collection[str] = (),
) -> Lab:
    """Boots whatever is missing or off. Hosts that exist keep their disks and their architecture."""
    require_version(site.settings.kubernetes.version)
    settings.require_no_foreign_files(site.folder)
    existing = existing_lab(site.folder)
    if existing and virtual and not existing.virtual:
        raise BadInput("this lab's hosts are containers. Run `aictl lab down` first.")
    virtual = existing.virtual if existing else virtual
    has_vms = bool(vm_hosts or (existing and existing.vm_hosts))
    if nvme and not (virtual or has_vms):
        raise BadInput("only a virtual machine can have disks. Add --vm, or --vm-host.")
    require_arm_hosts(site, arm, existing)
    for option, names in (("--blank", blank), ("--vm-host", vm_hosts)):
        for name in set(names) - (site.servers.keys() - arm):
            raise BadInput(f"{option}: {unknown('x86-64 server', name, site.servers.keys() - arm)}")
    new_blank = [name for name in blank if not existing or name not in existing.addresses]
    new_vms = [name for name in vm_hosts if not existing or name not in existing.addresses]
    require_profiles(site, spare_profiles)
    require_room(site, spares, virtual, [*arm, *new_blank, *new_vms], existing)
    has_arm = bool(arm or (existing and existing.arm_hosts))
    machine.install_tools(say, virtual or has_vms or bool(blank), has_arm, bool(blank))
    base = base_tree(say, with_kernel=virtual)
    catalog = lab_catalog(base, say)
    lab = _lay_out(site, existing, base, spares, virtual, arm, spare_profiles)
    lab.blank_hosts += new_blank
    lab.vm_hosts += new_vms
    if has_vms:
        lab.vm_base = str(base_tree(say, with_kernel=True))
    lab.cards = existing.cards if existing else cards and not (virtual or has_vms or has_arm)
    if lab.cards:
        catalog = catalog_with_cards(catalog, base)
    catalog = catalog_with_monitoring(catalog_with_platform(catalog), base)
    build_images(site, base, say)
    profiles = {spare["address"]: spare["profile"] for spare in lab.spares}
    profiles = {str(host.address): host.profile for host in site.servers.values()} | profiles
    if has_arm:
        lab.arm_base = str(arm_tree(base, say))
    lab.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(lab.folder / "lock"):
        lab.nvme = max(lab.nvme, nvme)
        cabling.lay(lab, site)
        lab.save()
        authorized_key = settings.point_site_at(lab, site.folder, catalog)
        network.create_switch(lab)
        lab.shares.mkdir(exist_ok=True)
        for name in lab.devices:
            Device(lab, name).power_on()
        say(f"Booting {', '.join(lab.addresses)}")

        pinned = site.folder / settings.FOLDER / "known_hosts"
        pins = pinned.read_text().splitlines(keepends=True) if pinned.exists() else []

        def boot(name: str) -> str:
            host = _host(lab, name)
            # Before the install, which copies a virtual machine's files into its disk image.
            add_templates(host.disk, base)
            if not (host_key := host.install(authorized_key)):  # It stays off, and keeps what its install has pinned.
                return "".join(line for line in pins if line.startswith(f"{lab.addresses[name]} "))
            if lab.cards and (profile := site.profiles.get(profiles.get(lab.addresses[name], ""))):
                fit(host.disk, profile)
            host.power_on()
            host.wait_for_sshd()
            return f"{lab.addresses[name]} {host_key}\n"

        with ThreadPoolExecutor(8) as pool:
            write_atomically(pinned, "".join(pool.map(boot, lab.addresses)))
    return lab


def require_root() -> None:
    if os.geteuid() != 0:
        raise AictlError("the lab needs root. Run it with sudo.")


def find(site_folder: Path) -> Lab | None:
    """The site's lab, or None if it is down."""
    require_root()
    if not (lab_id := settings.lab_id_of(site_folder)):
        running = ", ".join(lab.site for lab in Lab.all()) or "none"
        raise BadInput(f"{site_folder.absolute()} is not a lab site. Name one with -C. Sites with a lab: {running}.")
    return Lab.read(lab_id)


def host_named(lab: Lab, site: Site, name: str) -> Host:
    by_address = {address: machine_name for machine_name, address in lab.addresses.items()}
    known = {name: name for name in lab.addresses}
    known |= {name: by_address[str(h.address)] for name, h in site.servers.items() if str(h.address) in by_address}
    if name not in known:
        raise BadInput(f"the lab has no host {name}. It has {', '.join(sorted(known))}.")
    return _host(lab, known[name])


def power(host: Host | Device, on: bool) -> None:
    if on:
        network.create_switch(host.lab)
        host.power_on()
        if isinstance(host, Host):
            host.wait_for_sshd()
    else:
        host.power_off()


def down(lab: Lab) -> None:
    """Deletes the hosts and their disks. The site keeps pointing at the lab, so it reaches no real host by mistake."""
    with locked(lab.folder / "lock"):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda name: _host(lab, name).power_off(), lab.addresses))
        for name in lab.devices:
            Device(lab, name).power_off()
        network.remove_switch(lab)
        try:
            shutil.rmtree(lab.folder)
        except PermissionError:  # Before Linux 5.15, a container's immutable mount point is so on the machine too.
            run("chattr", "-R", "-f", "-i", lab.folder, check=False)
            shutil.rmtree(lab.folder)
