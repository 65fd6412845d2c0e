"""Resolves Debian packages with the real apt, in a private root, for any release and architecture."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from aictl.bundle.download import download
from aictl.bundle.listing import Need
from aictl.bundle.store import Store
from aictl.bundle.vendor import NAME_PARTS, Vendor, fetch_key
from aictl.errors import AictlError
from aictl.site.schema import PackageSource
from ansible_collections.aictl.cluster.plugins.module_utils.apt import parse_index

Package = tuple[str, dict[str, str]]

_CONFIG = """\
Dir "{root}";
Dir::State::status "{root}/status";
Dir::Cache::pkgcache "";
APT::Architecture "{architecture}";
APT::Architectures {{ "{architecture}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::Retries "3";
"""
_FOLDERS = [
    "etc/apt/apt.conf.d",
    "etc/apt/preferences.d",
    "var/lib/apt/lists/partial",
    "var/cache/apt/archives/partial",
]


def _apt(root: Path, *command: str) -> str:
    environment = os.environ | {"APT_CONFIG": str(root / "apt.conf"), "LC_ALL": "C"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise AictlError(
            f"`{' '.join(command[:2])}` failed while building the bundle: {done.stderr.strip()[-800:]}\n"
            "Check this machine's network, or set bundle.package_sources in the site file."
        )
    return done.stdout


def _resolve(root: Path, *action: str) -> list[Package]:
    """The address and index entry of each package that the action needs."""
    planned = _apt(root, "apt-get", *action, "--print-uris", "--yes", "-qq")
    urls = {
        f"{name}={unquote(version)}": url
        for url, name, version in re.findall(r"^'(\S+)' ([^_ ]+)_([^_ ]+)_", planned, re.MULTILINE)
    }
    shown = parse_index(_apt(root, "apt-cache", "show", *urls)) if urls else []
    entries = {f"{entry['Package']}={entry['Version']}": entry for entry in shown if "SHA256" in entry}
    return [(url, entries[key]) for key, url in sorted(urls.items())]


def _add_vendor(store: Store, root: Path, vendor: Vendor) -> None:
    with (root / "etc/apt/sources.list").open("a") as listed:
        for number, (url, key) in enumerate(vendor.repositories):
            if key:
                (root / f"{number}.asc").write_bytes(fetch_key(store, key))
            trust = f"signed-by={quote(str(root))}/{number}.asc" if key else "trusted=yes"
            listed.write(f"deb [{trust}] {store.upstream.file_url(url)} /\n")
    names = " ".join(f"*{word}*" for word in NAME_PARTS)
    pins = (f"Package: {names}\nPin: version {version}*\nPin-Priority: 1001\n" for version in vendor.versions)
    (root / "etc/apt/preferences.d/vendor").write_text("\n".join(pins))


@contextmanager
def _private_root(
    store: Store,
    system: str,
    architecture: str,
    sources: Sequence[PackageSource],
    keyring: Path,
    vendor: Vendor | None = None,
    component: str = "main",
) -> Iterator[Path]:
    if not shutil.which("apt-get"):
        raise AictlError(f"packages for {system} need apt-get on this machine. Install it.")
    for needed in {Path(source.keyring or keyring) for source in sources}:
        if not needed.exists():
            raise AictlError(f"packages for {system} need {needed} on this machine. Install it, or copy a host's.")
    if not sources:
        raise AictlError(f"no {system} host lists a network apt source. Set bundle.package_sources.{system}.")
    with tempfile.TemporaryDirectory(dir=store.scratch) as folder:
        root = Path(folder)
        for name in _FOLDERS:
            (root / name).mkdir(parents=True)
        (root / "status").touch()
        proxies = [
            f'Acquire::{kind}::Proxy "{proxy}";\n' for kind in ("http", "https") if (proxy := store.upstream.proxy)
        ]
        (root / "apt.conf").write_text(_CONFIG.format(root=root, architecture=architecture) + "".join(proxies))
        components = " ".join([component, *(vendor.components if vendor else [])])
        (root / "etc/apt/sources.list").write_text(
            "".join(
                f"deb [signed-by={quote(str(source.keyring or keyring))}] "
                f"{store.upstream.file_url(source.url)} {source.suite} {components}\n"
                for source in sources
            )
        )
        if vendor:
            _add_vendor(store, root, vendor)
        _apt(root, "apt-get", "update")
        yield root


def _add_packages(store: Store, packages: Sequence[Package]) -> dict[str, Any]:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda package: download(store, package[0], package[1]["SHA256"]), packages))
    entries = [entry | {"Filename": f"./{entry['SHA256']}{Path(entry['Filename']).suffix}"} for _, entry in packages]
    index = "\n".join("".join(f"{field}: {value}\n" for field, value in entry.items()) for entry in entries)
    digest = store.add_bytes(index.encode())
    return {"index": digest, "blobs": [digest, *(entry["SHA256"] for entry in entries)]}


def add_updates(
    store: Store,
    system: str,
    architecture: str,
    installed: Mapping[str, str],
    sources: Sequence[PackageSource],
    keyring: Path,
) -> dict[str, Any]:
    """One repository with today's updates for these hosts, from the dpkg status of each. It is never reused."""
    with _private_root(store, system, architecture, sources, keyring) as root:
        by_status = {}
        for status in set(installed.values()):
            (root / "status").write_text(status)
            by_status[status] = _resolve(root, "upgrade", "--with-new-pkgs")
    pending = {host: [entry["Package"] for _, entry in by_status[status]] for host, status in installed.items()}
    packages = {url: entry for found in by_status.values() for url, entry in found}
    return _add_packages(store, sorted(packages.items())) | {"pending": pending}


def add_repository(
    store: Store,
    system: str,
    architecture: str,
    names: Sequence[str],
    sources: Sequence[PackageSource],
    keyring: Path,
    pinned: bool = False,
) -> dict[str, Any]:
    """Stores the packages and a flat `Packages` index. The archive's signature vouches for every digest.

    Other `sources` reuse an earlier result unless they are `pinned`: one mirror is as good as another.
    """

    def make() -> dict[str, Any]:
        with _private_root(store, system, architecture, sources, keyring) as root:
            packages = _resolve(root, "install", *names)
        return _add_packages(store, packages)

    return store.part(
        ["apt", system, architecture, sorted(names), [source.model_dump() for source in sources if pinned]],
        make,
        Need("packages", f"{system}/{architecture}", tuple(sorted(names))),
    )


def installer_parts(
    store: Store, system: str, architecture: str, source: PackageSource, keyring: Path, kernel: str
) -> dict[str, Any]:
    """The udebs that Debian's installer loads when it runs on that kernel."""
    with _private_root(store, system, architecture, [source], keyring, component="main/debian-installer") as root:
        offered = parse_index(_apt(root, "apt-cache", "dumpavail"))
    url = store.upstream.file_url(source.url).rstrip("/")
    own = [entry for entry in offered if entry.get("Kernel-Version", kernel) == kernel]
    if not any("Kernel-Version" in entry for entry in own):
        raise AictlError(
            f"{source.url} lacks the modules of its installer's kernel, {kernel}. Use a mirror that is whole."
        )
    return _add_packages(store, [(f"{url}/{entry['Filename']}", entry) for entry in own])


def vendor_repository(
    store: Store,
    system: str,
    architecture: str,
    names: Sequence[str],
    sources: Sequence[PackageSource],
    keyring: Path,
    vendor: Vendor,
) -> dict[str, Any]:
    """As `add_repository`, with the `versions` of all its packages."""
    with _private_root(store, system, architecture, sources, keyring, vendor) as root:
        packages = _resolve(root, "install", *names)
    return _add_packages(store, packages) | {"versions": {entry["Package"]: entry["Version"] for _, entry in packages}}
