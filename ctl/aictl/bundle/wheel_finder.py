"""Asks pip for one package at a time, for another Python and processor than this machine's."""

import re
import subprocess
import tempfile
from pathlib import Path

from packaging.specifiers import SpecifierSet

from aictl.bundle.pip import last_error, run_pip
from aictl.bundle.python_targets import PythonTarget
from aictl.bundle.store import Store
from aictl.bundle.wheel_files import Wheel, read_wheel
from aictl.errors import AictlError

_NO_MATCH = re.compile("No matching distribution|requires a different Python|ResolutionImpossible")
# pip also reports an index that it cannot reach as one that has no match.
_NO_ANSWER = re.compile(r"Retrying \(Retry\(total=0.*? after connection broken by (.*)")


class WheelFinder:
    def __init__(self, store: Store, target: PythonTarget) -> None:
        self.store, self.target = store, target
        # Of the wheels that it has put in the store, by file name.
        self.digests: dict[str, str] = {}
        self._answers: dict[str, list[tuple[SpecifierSet, Wheel | None]]] = {}

    def _pip(self, *arguments: str) -> subprocess.CompletedProcess[str] | None:
        """None if nothing matches."""
        options = ["--only-binary=:all:", "--implementation=cp", f"--python-version={self.target.python}"]
        options += [f"--platform={platform}" for platform in self.target.platforms]
        done = run_pip(self.store.upstream, *arguments, *options)
        if not done.returncode:
            return done
        unreachable = _NO_ANSWER.search(done.stderr)
        if _NO_MATCH.search(done.stderr) and not unreachable:
            return None
        message = (
            "pip cannot get platform.packages for {target}: {cause}. "
            "Check this machine's network, proxy and `pip config list`, or load an offline bundle."
        )
        cause = f"its index does not answer: {unreachable[1]}" if unreachable else last_error(done)
        raise AictlError(message, "pip_failed", target=self.target, cause=cause)

    def _download(self, name: str, versions: SpecifierSet) -> Wheel | None:
        with tempfile.TemporaryDirectory(dir=self.store.scratch) as folder:
            if not self._pip("download", "--quiet", "--no-deps", f"--dest={folder}", f"{name}{versions}"):
                return None
            (path,) = Path(folder).iterdir()
            wheel = read_wheel(path)
            self.store.count(path.stat().st_size)
            self.digests[wheel.file] = self.store.add_file(path)
        return wheel

    def newest(self, name: str, versions: SpecifierSet) -> Wheel | None:
        """The newest of a wider range is also the newest of this one, if it lies in it. That saves most calls."""
        answers = self._answers.setdefault(name, [])
        for wider, wheel in answers:
            if set(wider) <= set(versions) and (not wheel or versions.contains(wheel.version, prereleases=True)):
                return wheel
        wheel = self._download(name, versions)
        answers.append((versions, wheel))
        return wheel

    def is_offered(self, name: str, versions: SpecifierSet) -> bool:
        """It downloads no wheel."""
        done = self._pip("index", "versions", "--pre", name)
        offered = re.search("Available versions: (.*)", done.stdout) if done else None
        return bool(offered and any(versions.contains(own, prereleases=True) for own in offered[1].split(", ")))
