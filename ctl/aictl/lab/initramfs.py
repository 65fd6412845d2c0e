"""The least initramfs that mounts a virtio disk. Debian's own tool would take minutes under emulation."""

import lzma
import re
import stat
from pathlib import Path

from aictl.bundle.live_system import cpio_entry
from aictl.lab.commands import run

MODULES = ["virtio_pci", "virtio_blk", "ext4"]
_INIT = """#!/busybox sh
set -e
for module in /*.ko; do /busybox insmod "$module"; done
/busybox mkdir -p /dev /root
/busybox mount -t devtmpfs devtmpfs /dev
until [ -b /dev/vda ]; do /busybox sleep 0.1; done
/busybox mount -t ext4 /dev/vda /root
/busybox mount -o move /dev /root/dev
exec /busybox switch_root /root "${next:-/sbin/init}"
"""


def _cpio(files: dict[str, bytes]) -> bytes:
    entries = [cpio_entry(name, stat.S_IFREG | 0o755, content) for name, content in files.items()]
    return b"".join([*entries, cpio_entry("TRAILER!!!")])


def initramfs(kernel_root: Path, release: str, busybox: Path) -> bytes:
    """It starts systemd, or the program that `next=` names on the kernel's command line."""
    query = ["--show-depends", "--all", "--config=/dev/null", f"--dirname={kernel_root}", f"--set-version={release}"]
    in_order = dict.fromkeys(re.findall(r"(?m)^insmod (.+\.ko\.xz)", run("modprobe", *query, *MODULES)))
    modules = {f"{number:02}.ko": lzma.decompress(Path(path).read_bytes()) for number, path in enumerate(in_order)}
    return _cpio({"init": _INIT.encode(), "busybox": busybox.read_bytes(), **modules})
