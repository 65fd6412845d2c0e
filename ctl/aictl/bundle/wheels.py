"""aictl itself for an offline machine: this very installation, and the versions that it runs with."""

import base64
import hashlib
import io
import platform
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from aictl.bundle.listing import Made, Need
from aictl.bundle.pip import last_error, run_pip
from aictl.bundle.store import Store
from aictl.errors import AictlError
from aictl.paths import COLLECTION, COLLECTIONS_PATH

_WHEEL = "Wheel-Version: 1.0\nGenerator: aictl\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _pins(python: str) -> list[str]:
    """The versions installed here. Where one needs a newer Python, as ansible-core may, any that is admitted."""
    found = {}
    waiting = [(Requirement("aictl"), "")]
    while waiting:
        wanted, extra = waiting.pop()
        if (key := (canonicalize_name(wanted.name), extra)) not in found:
            own = metadata.distribution(wanted.name)
            fits = all(python in SpecifierSet(needed) for needed in own.metadata.get_all("Requires-Python") or [])
            found[key] = f"=={own.version}" if fits else str(wanted.specifier)
            for needed in map(Requirement, own.requires or []):
                if not needed.marker or needed.marker.evaluate({"extra": extra}):
                    waiting += [(needed, part) for part in ("", *needed.extras)]
    return sorted({f"{name}{versions}" for (name, _), versions in found.items() if name != "aictl"})


def _files(folder: Path) -> Iterator[Path]:
    """In a clone the collection is made of links."""
    for path in sorted(folder.iterdir()):
        if path.name != "__pycache__":
            yield from _files(path) if path.is_dir() else [path]


def _own_wheel() -> tuple[str, bytes]:
    own = metadata.distribution("aictl")
    info = f"aictl-{own.version}.dist-info"
    paths = [*_files(COLLECTIONS_PATH / "aictl"), *_files(COLLECTION)]
    files = {path.relative_to(COLLECTIONS_PATH).as_posix(): path.read_bytes() for path in paths}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{name}"] = (own.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in files.items()
    ]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as wheel:
        for name, content in files.items():
            (entry := zipfile.ZipInfo(name)).external_attr = (0o100755 if content[:2] == b"#!" else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"aictl-{own.version}-py3-none-any.whl", stream.getvalue()


def _download(store: Store, pins: Sequence[str], python: str) -> Made:
    def make() -> Made:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
        with tempfile.TemporaryDirectory(dir=store.scratch) as folder:
            done = run_pip(store.upstream, "download", *options, f"--dest={folder}", "pip", *pins)
            if done.returncode:
                message = "pip cannot get the wheels for Python {python}: {cause}. Check its network."
                raise AictlError(message, "pip_failed", python=python, cause=last_error(done))
            files = {path.name: store.add_file(path) for path in sorted(Path(folder).iterdir())}
        return {"files": files, "blobs": store.sizes(files.values())}

    return store.cached(["wheels", pins, python, sys.platform, platform.machine()], make)


def add_wheels(store: Store, pythons: Sequence[str]) -> None:
    """For this machine's kind of OS and processor."""
    name, content = _own_wheel()
    files = {name: store.add_bytes(content)}
    oldest, *others = sorted(pythons, key=Version)
    first = _download(store, _pins(oldest), oldest)["files"]
    # install.py takes one version of each, whichever Python runs it.
    pins = sorted("==".join(name.split("-")[:2]) for name in first)
    files |= first
    for python in others:
        files |= _download(store, pins, python)["files"]
    store.used[Need("wheels", "aictl")] = {"files": files, "blobs": store.sizes(files.values())}
