"""The wheels of a site's `platform.packages`, for its users' pods."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from packaging.requirements import Requirement

from aictl.bundle.listing import PIP_PACKAGES, Made, Need
from aictl.bundle.python_targets import PythonTarget, name_of, python_targets
from aictl.bundle.store import Store
from aictl.bundle.wheel_finder import WheelFinder
from aictl.bundle.wheel_resolver import resolve_wheels
from aictl.errors import AictlError, Finding
from aictl.site.model import Site


def _wheels_for(store: Store, requirements: Sequence[str], target: PythonTarget) -> dict[str, str]:
    def make() -> Made:
        finder = WheelFinder(store, target)
        wheels_of = resolve_wheels(finder, requirements)
        files = {name: finder.digests[name] for names in wheels_of.values() for name in names}
        return {"files": files, "wheels_of": wheels_of, "blobs": store.sizes(files.values())}

    need = Need(PIP_PACKAGES, f"python{target.python}/{target.architecture}", tuple(requirements))
    made = store.part(need, make, need)
    # A loaded bundle may have been built for a longer list.
    return {name: made["files"][name] for text in requirements for name in made["wheels_of"][text]}


def add_python_packages(store: Store, site: Site, architectures: Sequence[str]) -> Made:
    gather = partial(_wheels_for, store, sorted(set(site.settings.platform.packages)))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(gather, python_targets(site, architectures)))
    files = {name: digest for own in found for name, digest in own.items()}
    return {"files": files, "blobs": store.sizes(files.values())}


def check_requirement(store: Store, text: str, target: PythonTarget) -> list[Finding]:
    """Whether the index has a wheel of it. Its dependencies are known only once that is downloaded."""
    requirement, where = Requirement(text), f"{text} for {target}"
    try:
        finder = WheelFinder(store, target)
        if not target.needs(requirement) or finder.is_offered(name_of(requirement), requirement.specifier):
            return []
    except AictlError as error:
        return [Finding(where, str(error))]
    return [Finding(where, "pip's index has no such wheel. Check its name and version in platform.packages.")]
