"""From the crate to a node: real UEFI firmware, dnsmasq, iPXE and Debian's installer."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from aictl.lab.lifecycle import find
from guides import Guide
from lab_site import LabSite, causes, needs_lab, until

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.in_order]
SITE = """\
format: 1
name: crate
kubernetes: {version: 1.34.3}
networks:
  service: {cidr: 192.0.2.0/24, gateway: 192.0.2.1}
  bmc: {cidr: 198.51.100.0/24}
hosts:
  head: {profile: cpu-node, address: 192.0.2.11, roles: [control, compute]}
  new: {profile: cpu-node, address: 192.0.2.12, bmc: 198.51.100.12, mac: "02:00:c0:00:02:0c", system_disk: SYSTEM}
"""
# Asks from `head`, which is on the same switch, and prints the address that is offered to a MAC address.
DISCOVER = r"""python3 -c '
import socket, sys
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
link.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
link.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
link.bind(("", 68)), link.settimeout(5)
head = bytes.fromhex("01010600 12345678 00008000") + bytes(16) + bytes.fromhex(sys.argv[1])
options = bytes.fromhex("63825363 350101 5d02" + sys.argv[2] + "370143 ff")
link.sendto((head.ljust(236, b"\0") + options).ljust(300, b"\0"), ("255.255.255.255", 67))
try:
    # The real machine asks at the same time, and its answers are broadcast too.
    while (offer := link.recv(1500))[4:8] != head[4:8] or offer[28:34] != head[28:34]:
        pass
    print(socket.inet_ntoa(offer[16:20]), *(kind for kind in ("amd64", "arm64") if kind.encode() + b".efi" in offer))
except TimeoutError:
    print("no answer")
' """
LISTED, STRANGER = "0200c000020c", "0200c00002ee"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("crate")).joinpath("cluster.yml").write_text(SITE)
    with (
        pytest.MonkeyPatch.context() as patch,
        LabSite(folder, seconds=6000).booted("--blank=new", "--no-cards") as lab,
    ):
        patch.setenv("AICTL_VAULT_PASSWORD", "vault")
        lab.run("secrets", "set", "bmc.password", stdin="Board-1\n")
        # So that the install can download nothing.
        lab.run("bundle", "build", folder / "bundle.tar")
        lab.run("bundle", "load", folder / "bundle.tar")
        yield lab


def disk(site, serial):
    return find(site.folder).folder / f"hosts/new/{serial}.img"


def test_a_system_disk_with_data_is_refused_when_booted_from_virtual_media(site):
    subprocess.run(["mkswap", "-q", disk(site, "SYSTEM")], check=True)
    before = disk(site, "SYSTEM").stat().st_mtime_ns
    assert "is not empty. Nothing was written. To erase it, add --wipe new" in causes(
        site.do("os", "install", "new", "--media", expect=3)
    )
    assert disk(site, "SYSTEM").stat().st_mtime_ns == before
    assert site.json("bmc", "status")["hosts"][0]["power"] == "off"
    assert site.json("bmc", "media")["hosts"][0]["image"] is None
    with disk(site, "SYSTEM").open("r+b") as image:
        image.write(bytes(4096))


def test_debian_is_installed_by_pxe_and_only_the_listed_machine_is_answered(site):
    # An installer would be glad to reuse swap space.
    subprocess.run(["mkswap", "-q", disk(site, "DATA")], check=True)
    before = disk(site, "DATA").stat().st_mtime_ns
    with ThreadPoolExecutor() as pool:
        install = pool.submit(Guide(site, gpu01="new", eth1="switch").run, "os install", "--yes", "--json")
        until(lambda: site.ssh("head", f"{DISCOVER}{LISTED} 0007") == "192.0.2.12 amd64", "DHCP answers", 600)
        assert site.ssh("head", f"{DISCOVER}{LISTED} 000b") == "192.0.2.12 arm64"
        assert site.ssh("head", f"{DISCOVER}{STRANGER} 0007") == "no answer"
        assert install.result()["changes"] == [{"host": "new", "what": "install debian-13 on the disk SYSTEM"}]
    assert site.ssh("head", f"{DISCOVER}{LISTED} 0007") == "no answer"
    assert disk(site, "DATA").stat().st_mtime_ns == before
    assert site.ssh("new", "lsblk -ndo SERIAL /dev/$(lsblk -no PKNAME $(findmnt -no SOURCE /))").strip() == "SYSTEM"
    # Its reboot found the network first again.
    console = disk(site, "DATA").with_name("console.log").read_text(errors="replace")
    assert console.count("/new/boot.ipxe") == 4
    assert console.count("/new/kernel") == 1


def test_it_is_not_installed_over_and_it_joins(site):
    assert "new already has an OS" in causes(site.do("os", "install", "new", expect=3))
    site.apply()
    assert site.states() == {"head": "ready", "new": "ready"}
