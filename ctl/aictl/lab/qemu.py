"""QEMU's command line, for either architecture."""

from collections.abc import Sequence
from dataclasses import dataclass

CONSOLE = "console.log"
# With a thread for each CPU, a kernel now and then panics while it patches its own code at boot. This boots it again.
_RETRY = "panic=1"

Option = tuple[str, ...]


def _disk(file: str) -> list[Option]:
    name = file.partition(".")[0]
    return [
        ("-drive", f"file={file},id={name},format=raw,if=none,cache=unsafe"),
        ("-device", f"virtio-blk-pci,drive={name},serial={name}"),
    ]


@dataclass(frozen=True)
class Board:
    program: str
    machine: str
    cpu: str
    serial_port: str
    emulation: str = "tcg,thread=multi"

    def booting(self, tree: str, disks: Sequence[str], kernel_arguments: str) -> list[Option]:
        """Starts the kernel that is in `tree`. Paths are from QEMU's working folder, where the console's log goes."""
        return [
            ("-kernel", f"{tree}/vmlinuz"),
            ("-initrd", f"{tree}/initrd.img"),
            ("-append", f"console={self.serial_port} {_RETRY} {kernel_arguments}"),
            *(option for disk in disks for option in _disk(disk)),
            ("-device", "virtio-rng-pci"),
            ("-serial", f"file:{CONSOLE}"),
        ]

    def command(self, options: Sequence[Option]) -> list[str]:
        board = ["-nodefaults", "-display", "none", "-machine", self.machine, "-cpu", self.cpu]
        return [self.program, *board, *(word for option in options for word in option)]


AMD64 = Board("qemu-system-x86_64", "pc", "max", "ttyS0")
# The lab does not choose its kernel's arguments, and an installer that panics stays down. So its CPUs share a thread.
UEFI = Board("qemu-system-x86_64", "q35", "max", "ttyS0", emulation="tcg,thread=single")
# `max` has pointer authentication, which is very slow to emulate.
ARM64 = Board("qemu-system-aarch64", "virt", "cortex-a72", "ttyAMA0")
