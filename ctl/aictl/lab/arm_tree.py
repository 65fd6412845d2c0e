"""The base tree for arm64. The machine cannot run its programs, so dpkg installs them in an emulated first boot."""

import hashlib
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from aictl.errors import AictlError
from aictl.files import locked
from aictl.lab import qemu
from aictl.lab.base_tree import PACKAGES, SUITE
from aictl.lab.commands import run
from aictl.lab.debian import fetch_packages
from aictl.lab.initramfs import initramfs
from aictl.paths import cache_dir

INSTALLED = ["?essential", "apt", "mawk", "e2fsprogs", "kmod", "udev", *PACKAGES]
# Far smaller than the general one, which adds drivers for real hardware.
KERNEL = "linux-image-cloud-arm64"
FIRST_BOOT = Path(__file__).with_name("first_boot.sh")
FIRST_BOOT_SECONDS = 3600
# Raise this when a change here gives other files, so that caches are built again.
RECIPE = 1


def _unpack_kernel(base: Path, work: Path) -> Path:
    """What the kernel adds to a tree: its modules, `vmlinuz` and `initrd.img`."""
    packages, root = fetch_packages(base, "arm64", [KERNEL, "busybox-static"]), work / "kernel"
    run("dpkg-deb", "--extract", packages["busybox-static"].file, work / "busybox")
    for name, package in packages.items():
        if name.startswith("linux-"):
            run("dpkg-deb", "--extract", package.file, root)
    (image,) = root.glob("boot/vmlinuz-*")
    release = image.name.removeprefix("vmlinuz-")
    (root / "vmlinuz").symlink_to(image.relative_to(root))
    # kmod looks in /lib.
    (root / "lib").symlink_to("usr/lib")
    run("depmod", "--basedir", root, release)
    (root / "initrd.img").write_bytes(initramfs(root, release, work / "busybox/usr/bin/busybox"))
    return root


def _write_first_disk(base: Path, work: Path) -> None:
    root = work / "unpacked"
    (root / "debs").mkdir(parents=True)
    for name, package in fetch_packages(base, "arm64", INSTALLED).items():
        run("dpkg-deb", "--extract", package.file, root)
        shutil.copyfile(package.file, root / "debs" / f"{name}.deb")
    shutil.copyfile(base / "etc/apt/sources.list", root / "etc/apt/sources.list")
    shutil.copyfile(FIRST_BOOT, root / FIRST_BOOT.name)
    (root / FIRST_BOOT.name).chmod(0o755)
    # Each host gets a key of its own, so sshd's package need not spend time on any.
    for kind in ("rsa", "ecdsa", "ed25519"):
        (root / f"etc/ssh/ssh_host_{kind}_key").touch()
    run("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, work / "root.img", "2G")


def _boot_once(work: Path) -> Path:
    """Returns the installed tree, as a tar file."""
    with (work / "tree.tar").open("wb") as result:
        result.truncate(2 << 30)
    options = [
        ("-accel", qemu.ARM64.emulation),
        ("-smp", "2"),
        ("-m", "1024"),
        ("-no-reboot",),
        *qemu.ARM64.booting("kernel", ["root.img", "tree.tar"], f"panic=-1 next=/{FIRST_BOOT.name}"),
    ]
    console = work / qemu.CONSOLE
    try:
        done = subprocess.run(
            qemu.ARM64.command(options),
            cwd=work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=FIRST_BOOT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise AictlError(
            "the arm64 packages were not installed in {seconds:.0f} s. See {console}.",
            "timeout",
            seconds=error.timeout,
            console=console,
        ) from error
    if done.returncode:
        raise AictlError(
            "{program} failed: {output}", "command_failed", program=qemu.ARM64.program, output=done.stderr.strip()
        )
    if b"The tree is complete." not in console.read_bytes():
        raise AictlError(
            "the arm64 packages could not be installed. See {console}.", "lab_build_failed", console=console
        )
    return work / "tree.tar"


def arm_tree(base: Path, say: Callable[[str], None]) -> Path:
    """`base` is the x86-64 tree, whose apt sources this one shares."""
    key = hashlib.sha256(repr([RECIPE, SUITE, INSTALLED, KERNEL]).encode()).hexdigest()[:12]
    tree = cache_dir() / "lab" / f"base-arm64-{key}"
    with locked(tree.with_suffix(".lock")):
        if not tree.exists():
            say("Building the arm64 hosts' file system under emulation (once; 10 minutes or more)")
            work = tree.with_suffix(".partial")
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            root = _unpack_kernel(base, work)
            _write_first_disk(base, work)
            run("tar", "--extract", "--numeric-owner", "--file", _boot_once(work), "--directory", root)
            root.rename(tree)
            shutil.rmtree(work)
    return tree
