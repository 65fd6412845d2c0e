"""A lab host with a kernel of its own: QEMU, on KVM where that works and in software elsewhere."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from aictl.errors import AictlError
from aictl.lab import network, qemu
from aictl.lab.commands import run
from aictl.lab.host import MOUNT_ROOT, RUN_FOLDER, Host
from aictl.lab.processes import running_pid

# Just above the default control plane reserve, so that a site needs no setting for it.
CPUS = 3
MEMORY_MIB = 5120
# Sparse, and above preflight's default of free space.
DISK_SIZE = "32G"
SWAP_BYTES = 256 << 20
NVME_BYTES = 2 << 30
KVM_FAILED = RUN_FOLDER / "kvm-failed"


class VirtualMachine(Host):
    boot_seconds = 600
    board = qemu.AMD64

    def _base(self) -> str:
        return self.lab.vm_base or self.lab.base

    def _finish_disk(self) -> None:
        gateway, _, prefix = self.lab.gateway.partition("/")
        ports = network.ports(self.lab, self.name)
        for port in ports if self.name in self.lab.ports else ():
            naming = f"[Match]\nPermanentMACAddress={port['mac']}\n[Link]\nName={port['name']}\n"
            self._write({f"etc/systemd/network/10-{port['name']}.link": naming})
        self._write(
            {
                "etc/fstab": "/dev/vda / ext4 defaults 0 1\n/dev/vdb none swap sw 0 0\n",
                "etc/systemd/network/lab.network": (
                    f"[Match]\nPermanentMACAddress={ports[0]['mac']}\n[Network]\nLinkLocalAddressing=no\n"
                    f"Address={self.lab.addresses[self.name]}/{prefix}\nGateway={gateway}\n"
                ),
            }
        )
        script = (
            f'cd "$1" && {MOUNT_ROOT} && systemctl --root=root enable systemd-networkd'
            f" && mke2fs -q -F -t ext4 -E lazy_journal_init=1 -d root root.img {DISK_SIZE}"
        )
        run("unshare", "--mount", "sh", "-c", script, "sh", self.folder)
        with (self.folder / "swap.img").open("wb") as swap:
            swap.truncate(SWAP_BYTES)
        run("mkswap", self.folder / "swap.img")

    @property
    def _pid_file(self) -> Path:
        return RUN_FOLDER / f"{self.id}.pid"

    def _pid(self) -> int | None:
        return running_pid(self._pid_file, self.id)

    def is_on(self) -> bool:
        return self._pid() is not None

    def _boot(self) -> None:
        RUN_FOLDER.mkdir(exist_ok=True)
        if self._may_use_kvm():
            if self._boots_on_kvm():
                return
            KVM_FAILED.touch()
            self.power_off()
        self._start_qemu(self.board.emulation)

    def _may_use_kvm(self) -> bool:
        return (
            os.access("/dev/kvm", os.R_OK | os.W_OK)
            and not KVM_FAILED.exists()
            and not os.environ.get("AICTL_LAB_NO_KVM")
        )

    def _boots_on_kvm(self) -> bool:
        """Inside another virtual machine, KVM can accept a guest and then never run it."""
        try:
            self._start_qemu("kvm")
        except AictlError:
            return False
        deadline = time.monotonic() + 15
        while not self.console.stat().st_size and time.monotonic() < deadline:
            time.sleep(0.2)
        return self.console.stat().st_size > 0

    def _cards(self) -> Iterator[qemu.Option]:
        for port in network.add_taps(self.lab, self.name):
            yield "-netdev", f"tap,id={port['end']},ifname={port['end']},script=no,downscript=no"
            yield "-device", f"virtio-net-pci,netdev={port['end']},mac={port['mac']},romfile=,speed=10000,duplex=full"

    def _nvme_disks(self) -> Iterator[qemu.Option]:
        """They move on by one slot at each power-on, so that their names change as real ones can."""
        with (self.folder / "power-ons").open("a") as count:
            moves = count.tell()
            count.write(".")
        for slot in range(self.lab.nvme):
            number = (slot + moves) % self.lab.nvme
            with (self.folder / f"nvme{number}.img").open("ab") as image:
                image.truncate(NVME_BYTES)
            yield "-drive", f"file=nvme{number}.img,id=nvme{number},format=raw,if=none,cache=unsafe"
            yield "-device", f"nvme,drive=nvme{number},serial=LAB{number}"

    def _booting(self) -> list[qemu.Option]:
        return self.board.booting("base", ["root.img", "swap.img"], "root=/dev/vda")

    def _start_qemu(self, accelerator: str) -> None:
        options = [
            ("-name", self.id),
            ("-accel", accelerator),
            ("-smp", str(CPUS)),
            ("-m", str(MEMORY_MIB)),
            *self._booting(),
            *self._cards(),
            *self._nvme_disks(),
            ("-daemonize",),
            ("-pidfile", str(self._pid_file)),
        ]
        command = ["nsenter", f"--net={network.namespace_path(self.lab)}", *self.board.command(options)]
        done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise AictlError(
                "{name} did not start: {output}", "start_failed", name=self.name, output=done.stderr.strip()
            )

    def _kill(self) -> None:
        if pid := self._pid():
            os.kill(pid, signal.SIGKILL)
            self._wait_until_off()
        self._pid_file.unlink(missing_ok=True)


class ArmMachine(VirtualMachine):
    board = qemu.ARM64

    def _base(self) -> str:
        return self.lab.arm_base

    def _may_use_kvm(self) -> bool:
        return False
