"""Resolves RPM packages with the real dnf, in a private root, for any release and architecture."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aictl.bundle.listing import Need
from aictl.bundle.store import Store, canonical_json
from aictl.bundle.vendor import Vendor, fetch_key
from aictl.errors import AictlError
from aictl.site.catalog import MACHINES
from aictl.site.schema import PackageSource

FORMAT = 1


def _run(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise AictlError(
            f"{command[0]} failed while building the bundle: {done.stderr.strip()[-800:]}\n"
            "Check this machine's network, or set bundle.package_sources in the site file."
        )
    return done.stdout


def _config(store: Store, sources: Sequence[PackageSource]) -> str:
    lines = ["[main]", "reposdir=/dev/null", "install_weak_deps=0", "skip_if_unavailable=0", "max_parallel_downloads=8"]
    lines += [f"proxy={store.upstream.proxy}"] if store.upstream.proxy else []
    for number, source in enumerate(sources):
        lines += [f"[source{number}]", f"name={source.suite}", f"{source.kind}={store.upstream.file_url(source.url)}"]
    return "".join(f"{line}\n" for line in lines)


@contextmanager
def _private_dnf(
    store: Store, system: str, architecture: str, sources: Sequence[PackageSource]
) -> Iterator[tuple[list[str], Path]]:
    """The command, and an empty folder for the repository."""
    if not shutil.which("dnf") or not shutil.which("createrepo_c"):
        raise AictlError(
            f"packages for {system} need dnf and createrepo_c on this machine. "
            "On Debian or Ubuntu: apt-get install dnf dnf-plugins-core createrepo-c"
        )
    if not sources:
        raise AictlError(f"no {system} host lists a network repository. Set bundle.package_sources.{system}.")
    with tempfile.TemporaryDirectory(dir=store.scratch) as folder:
        Path(folder, "dnf.conf").write_text(_config(store, sources))
        Path(folder, "repository").mkdir()
        command = [
            *["dnf", f"--config={folder}/dnf.conf", f"--installroot={folder}/root", "--assumeyes"],
            *["--disableplugin=*", "--enableplugin=download", "--setopt=cachedir=/cache"],
            *[f"--releasever={system.rpartition('-')[2]}", f"--forcearch={MACHINES[architecture]}"],
        ]
        yield command, Path(folder, "repository")


def _add_packages(
    store: Store, dnf: Sequence[str], repository: Path, architecture: str, names: Sequence[str]
) -> dict[str, Any]:
    if names:
        machines = f"--arch={MACHINES[architecture]},noarch"
        _run(*dnf, "download", "--resolve", "--alldeps", machines, f"--destdir={repository}", *names)
    # Older dnf reads no zstd.
    _run("createrepo_c", "--no-database", "--general-compress-type=gz", repository)
    paths = sorted(path for path in repository.rglob("*") if path.is_file())
    files = {str(path.relative_to(repository)): store.add_file(path) for path in paths}
    index = store.add_bytes(canonical_json({"format": FORMAT, "files": files}))
    return {"index": index, "blobs": [index, *files.values()]}


def _order(text: str) -> list[tuple[int, int, str]]:
    """rpm's order of versions: `~` comes before the end, `^` just after it, and numbers after letters."""
    ranks = {"~": 0, "": 1, "^": 2}
    parts = [*re.findall(r"[0-9]+|[A-Za-z]+|[~^]", text), ""]
    return [(4, int(part), "") if part.isdigit() else (ranks.get(part, 3), 0, part) for part in parts]


def newer(installed: str, offered: str) -> list[str]:
    """Both list a package's name, epoch, version and release on each line. Kernels are installed several times."""

    def newest(listing: str) -> dict[str, Any]:
        rows = [line.split() for line in listing.splitlines()]
        return dict(sorted((row[0], [_order(part) for part in row[1:]]) for row in rows if len(row) == 4))

    have, can_have = newest(installed), newest(offered)
    return [name for name, version in have.items() if can_have.get(name, version) > version]


def add_updates(
    store: Store, system: str, architecture: str, installed: Mapping[str, str], sources: Sequence[PackageSource]
) -> dict[str, Any]:
    """One repository with today's updates for these hosts. It is never reused."""
    with _private_dnf(store, system, architecture, sources) as (dnf, repository):
        query = [f"--arch={MACHINES[architecture]},noarch", "--queryformat=%{name} %{epoch} %{version} %{release}\\n"]
        offered = _run(*dnf, "repoquery", "--quiet", "--latest-limit=1", *query)
        pending = {host: newer(listing, offered) for host, listing in installed.items()}
        names = sorted({name for names in pending.values() for name in names})
        return _add_packages(store, dnf, repository, architecture, names) | {"pending": pending}


def add_repository(
    store: Store, system: str, architecture: str, names: Sequence[str], sources: Sequence[PackageSource], pinned: bool
) -> dict[str, Any]:
    """Stores the packages, their repodata, and an index of both. Hosts check the signatures, with their own keys.

    Other `sources` reuse an earlier result unless they are `pinned`: one mirror is as good as another.
    """

    def make() -> dict[str, Any]:
        with _private_dnf(store, system, architecture, sources) as (dnf, repository):
            return _add_packages(store, dnf, repository, architecture, names)

    return store.part(
        ["dnf", system, architecture, sorted(names), [source.model_dump() for source in sources if pinned]],
        make,
        Need("packages", f"{system}/{architecture}", tuple(sorted(names))),
    )


def vendor_repository(
    store: Store, system: str, architecture: str, names: Sequence[str], sources: Sequence[PackageSource], vendor: Vendor
) -> dict[str, Any]:
    """As `add_repository`, with the `versions` of all its packages, and the vendor's keys."""
    own = [PackageSource(url=url, suite="vendor") for url, _ in vendor.repositories]
    with _private_dnf(store, system, architecture, [*sources, *own]) as (dnf, repository):
        for number, (_, key) in enumerate(vendor.repositories):
            if key:
                (repository / f"vendor{number}.asc").write_bytes(fetch_key(store, key))
        dnf = [*dnf, *(f"--setopt=source{len(sources) + number}.module_hotfixes=1" for number in range(len(own)))]
        offered = re.findall(
            r"(?m)^(\S+) (\S+)$", _run(*dnf, "repoquery", "--quiet", "--queryformat=%{name} %{version}\\n")
        )
        coupled = {name for name, version in offered if vendor.couples(name, version)}
        others = sorted(
            {f"{name}-{version}" for name, version in offered if name in coupled and version not in vendor.versions}
        )
        made = _add_packages(
            store, [*dnf, *(f"--exclude={other}" for other in others)], repository, architecture, names
        )
    files = json.loads(store.path(made["index"]).read_bytes())["files"]
    return made | {"versions": dict(re.findall(r"(?m)^(.+)-([^-]+-[^-]+)\.\w+\.rpm$", "\n".join(files)))}
