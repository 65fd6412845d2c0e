"""The Pythons in users' pods, as far as the choice of a wheel goes."""

from collections.abc import Sequence
from typing import NamedTuple

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from aictl.site.catalog.releases import MACHINES
from aictl.site.model import Site

# The frameworks' images have these, built for their cards. An index's builds would add gigabytes of another CUDA.
FROM_IMAGES = frozenset(
    {
        *("torch", "torchaudio", "torchvision", "torch-npu", "triton"),
        *("tensorflow", "paddlepaddle", "paddlepaddle-gpu", "mindspore", "mxnet"),
    }
)
# The minor version in Ubuntu 22.04, which Ascend's PyTorch image is built on.
_GLIBC = 35
_OLD_NAMES = {5: "manylinux1", 12: "manylinux2010", 17: "manylinux2014"}


class PythonTarget(NamedTuple):
    python: str
    architecture: str

    def __str__(self) -> str:
        return f"Python {self.python} on {self.architecture}"

    @property
    def platforms(self) -> list[str]:
        """The oldest glibc first, so that pip prefers the wheel that runs in the most images."""
        names = [name for minor in range(5, _GLIBC + 1) for name in (f"manylinux_2_{minor}", _OLD_NAMES.get(minor))]
        return [f"{name}_{MACHINES[self.architecture]}" for name in (*names, "linux") if name]

    @property
    def tags(self) -> set[tags.Tag]:
        version, name = [int(part) for part in self.python.split(".")], f"cp{self.python.replace('.', '')}"
        return {
            *tags.cpython_tags(version, [name], self.platforms),
            *tags.compatible_tags(version, name, self.platforms),
        }

    def needs(self, requirement: Requirement, extras: Sequence[str] = ()) -> bool:
        """By its marker. Every variable is given, since one that is not would be this machine's."""
        environment = {
            "implementation_name": "cpython",
            "implementation_version": f"{self.python}.0",
            "os_name": "posix",
            "platform_machine": MACHINES[self.architecture],
            "platform_python_implementation": "CPython",
            "platform_release": "0",
            "platform_system": "Linux",
            "platform_version": "",
            "python_full_version": f"{self.python}.0",
            "python_version": self.python,
            "sys_platform": "linux",
        }
        marker = requirement.marker
        return not marker or any(marker.evaluate(environment | {"extra": extra}) for extra in ("", *extras))


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def python_targets(site: Site, architectures: Sequence[str] | None = None) -> list[PythonTarget]:
    """Of the compute hosts. Where the site does not state their architectures, for all that its hosts have."""
    compute = site.with_role("compute")
    chosen = {site.expected_system(name)[1] for name in compute}
    if architectures and not all(site.settings.system.architecture or site.profile_of(n).architecture for n in compute):
        chosen = set(architectures)
    pythons = dict.fromkeys(site.settings.platform.python_versions)
    return [PythonTarget(python, architecture) for python in pythons for architecture in sorted(chosen)]
