"""The wheels on the share. `apply` owns the folder `site`, and `aictl package` the folder `added`."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, attempt
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import (
    make_folders,
    read_text,
    sha256_of,
    write_atomically,
)
from ansible_collections.aictl.cluster.plugins.module_utils.storage.package_index import (
    PIP_CONF,
    WHEEL_NAME,
    index_pages,
    mirror_in,
    pip_conf,
)

SITE, ADDED = "site", "added"
_ANSWER_S = 20


class NotMounted(HostError):
    def __init__(self, share: str) -> None:
        super().__init__(f"the share {share} is not mounted, or does not answer", "Run `aictl status`.")


def is_mounted(share: str) -> bool:
    return not attempt("mountpoint", "--quiet", share, timeout=_ANSWER_S).returncode


def folder_on(share: str) -> Path:
    return Path(share, "public", "python-packages")


def has_site_packages(share: str | None) -> bool:
    """Whether an earlier `apply` has left wheels or a mirror. Another process asks, as the share may hang."""
    return bool(share and not attempt("test", "-d", folder_on(share) / SITE, timeout=4).returncode)


def wheels_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.whl") if WHEEL_NAME.fullmatch(path.name) and path.is_file())


def _in_words(names: Sequence[str]) -> str:
    rest = f" and {len(names) - 3} more wheels" if len(names) > 3 else ""
    return ", ".join(names[:3]) + rest


def lacking(folder: Path, wheels: Mapping[str, str]) -> list[str]:
    """`wheels` has the digest of each, by file name."""
    return [name for name, digest in sorted(wheels.items()) if sha256_of(folder / name) != digest]


def _set_text(path: Path, text: str) -> None:
    """With no text, the file goes, and so does a folder that is then empty."""
    if text:
        write_atomically(path, text)
    else:
        path.unlink()
        with contextlib.suppress(OSError):
            path.parent.rmdir()


def _keep_index(changes: Changes, top: Path, wheels: Sequence[str], mirror: str | None) -> None:
    wanted = {top / path: text for path, text in index_pages(wheels).items()}
    wanted |= {path: "" for path in sorted(top.glob("simple/**/index.html")) if path not in wanted}
    outdated = [path for path, text in wanted.items() if read_text(path) != text]
    if outdated and changes.make(f"update the index in {top / 'simple'}"):
        for path in outdated:
            _set_text(path, wanted[path])
    settings = pip_conf(wheels, mirror)
    if read_text(top / PIP_CONF) != settings and changes.make(f"{'write' if settings else 'remove'} {top / PIP_CONF}"):
        _set_text(top / PIP_CONF, settings)


def _keep_readable(changes: Changes, top: Path) -> None:
    """Such as a wheel that was copied there by hand, under root's umask. Hidden files are still being written."""
    paths = [path for path in (top, *top.rglob("[!.]*")) if path.exists() and not path.is_symlink()]
    wanted = {path: 0o555 if path.is_dir() else 0o444 for path in paths}
    closed = [path for path, bits in wanted.items() if path.stat().st_mode & bits != bits]
    if closed and changes.make(f"let everyone read all of {top}"):
        for path in closed:
            path.chmod(path.stat().st_mode | wanted[path])


def update(
    changes: Changes, folder: Path, put: Mapping[str, str], remove: Sequence[str], source: Mirrors, mirror: str | None
) -> None:
    """Changes `site` or `added`. In this order, the index never names a wheel that is not there."""
    top = folder.parent
    if put and changes.make(f"put {_in_words(sorted(put))} in {folder}"):
        for name, digest in put.items():
            source.fetch(digest, folder / name)
    wheels = {f"{own}/{name}" for own in (SITE, ADDED) for name in wheels_in(top / own)}
    wheels |= {f"{folder.name}/{name}" for name in put}
    wheels -= {f"{folder.name}/{name}" for name in remove}
    _keep_index(changes, top, sorted(wheels), mirror)
    if remove and changes.make(f"remove {_in_words(remove)} from {folder}"):
        for name in remove:
            (folder / name).unlink()
    _keep_readable(changes, top)


def current_mirror(top: Path) -> str | None:
    return mirror_in(read_text(top / PIP_CONF))


def converge(
    changes: Changes, share: str, wheels: Mapping[str, str], pip_index: str | None, mirrors: Sequence[str]
) -> None:
    folder, is_wanted = folder_on(share) / SITE, bool(wheels or pip_index)
    if not is_mounted(share):
        if not changes.check_mode:
            raise NotMounted(share)
        # The run that is being planned may be the one that mounts it.
        changes.make(f"set up the Python packages in {folder.parent}, once {share} is mounted")
        return
    # It is made first and removed last, so that `has_site_packages` finds a run that was cut short.
    if is_wanted and not folder.is_dir() and changes.make(f"make {folder}"):
        make_folders(folder)
    put = {name: wheels[name] for name in lacking(folder, wheels)}
    remove = [name for name in wheels_in(folder) if name not in wheels]
    update(changes, folder, put, remove, Mirrors(mirrors), pip_index)
    holds_more = any(path.name not in remove for path in folder.glob("*"))
    if not is_wanted and folder.is_dir() and not holds_more and changes.make(f"remove {folder}"):
        folder.rmdir()
