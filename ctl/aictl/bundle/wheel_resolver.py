"""Chooses wheels that install together.

pip's own resolution would not do: it judges markers by this machine, and cannot leave out what the images have.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver

from aictl.bundle.python_targets import FROM_IMAGES, name_of
from aictl.bundle.wheel_files import Wheel
from aictl.bundle.wheel_finder import WheelFinder
from aictl.errors import AictlError
from aictl.wording import listed, shown

# Each round chooses one wheel, or takes a choice back.
_MOST_ROUNDS = 2000


class _Key(NamedTuple):
    """A package with extras counts as one of its own, which needs the plain one."""

    name: str
    extras: tuple[str, ...]


class _Choice(NamedTuple):
    wheel: Wheel
    extras: tuple[str, ...]


class _Provider(AbstractProvider[Requirement, _Choice, _Key]):
    def __init__(self, finder: WheelFinder, left_out: frozenset[str]) -> None:
        self.finder, self.left_out = finder, left_out

    def identify(self, requirement_or_candidate: Requirement | _Choice) -> _Key:
        own = requirement_or_candidate
        return _Key(own.wheel.name if isinstance(own, _Choice) else name_of(own), tuple(sorted(own.extras)))

    def get_preference(
        self, identifier: _Key, resolutions: Any, candidates: Any, information: Any, backtrack_causes: Any
    ) -> tuple[bool, _Key]:
        """Those of the last conflict come first, so that it is settled before more is downloaded."""
        return all(name_of(cause.requirement) != identifier.name for cause in backtrack_causes), identifier

    def find_matches(
        self,
        identifier: _Key,
        requirements: Mapping[_Key, Iterator[Requirement]],
        incompatibilities: Mapping[_Key, Iterator[_Choice]],
    ) -> Callable[[], Iterator[_Choice]]:
        wanted = SpecifierSet(",".join(f"!={own.wheel.version}" for own in incompatibilities[identifier]))
        for requirement in (*requirements[identifier], *requirements.get(_Key(identifier.name, ()), ())):
            wanted &= requirement.specifier

        def newest_first() -> Iterator[_Choice]:
            versions = wanted
            while wheel := self.finder.newest(identifier.name, versions):
                yield _Choice(wheel, identifier.extras)
                versions &= f"!={wheel.version}"

        return newest_first

    def is_satisfied_by(self, requirement: Requirement, candidate: _Choice) -> bool:
        return requirement.specifier.contains(candidate.wheel.version, prereleases=True)

    def get_dependencies(self, candidate: _Choice) -> list[Requirement]:
        wheel, target = candidate.wheel, self.finder.target
        needed = [own for own in wheel.requires if target.needs(own, candidate.extras)]
        needed = [own for own in needed if name_of(own) not in self.left_out]
        if by_url := next((own for own in needed if own.url), None):
            message = "{file} takes {name} from a URL, which pods cannot reach. List another version of it."
            raise AictlError(message, "wheel_needs_url", file=wheel.file, name=by_url.name)
        return [Requirement(f"{wheel.name}=={wheel.version}"), *needed] if candidate.extras else needed


def _resolve(provider: _Provider, requirements: Mapping[str, Requirement]) -> dict[str, list[str]]:
    chosen = Resolver(provider, BaseReporter()).resolve(requirements.values(), _MOST_ROUNDS).mapping

    def files_of(requirement: Requirement) -> list[str]:
        found, waiting = set(), [requirement]
        while waiting:
            if (key := provider.identify(waiting.pop())) not in found:
                found.add(key)
                waiting += provider.get_dependencies(chosen[key])
        return sorted({chosen[key].wheel.file for key in found})

    return {text: files_of(requirement) for text, requirement in requirements.items()}


def _in_words(causes: Iterable[Any]) -> str:
    said = set()
    for requirement, parent in causes:
        needed_by = f" (for {parent.wheel.name} {parent.wheel.version})" if parent else ""
        said.add(f"{requirement.name}{requirement.specifier}{needed_by}")
    return listed(sorted(said))


def _resolve_alone(provider: _Provider, text: str, requirement: Requirement) -> list[str]:
    try:
        return _resolve(provider, {text: requirement})[text]
    except ResolutionImpossible as error:
        cause = f"pip's index has no wheel that meets {_in_words(error.causes)}"
    except ResolutionTooDeep:
        cause = "too many versions of its dependencies conflict"
    message = (
        "platform.packages: {requirement} cannot be had for {target}: {cause}. Check its name and version, or keep it "
        "to other hosts with a marker. If there is only source code, use `pip wheel` and `aictl package add`."
    )
    raise AictlError(message, "no_wheel", requirement=shown(text), target=provider.finder.target, cause=cause)


def resolve_wheels(finder: WheelFinder, texts: Sequence[str]) -> dict[str, list[str]]:
    """For each requirement, the file names of its wheel and of all that it needs."""
    requirements = {text: own for text in texts if finder.target.needs(own := Requirement(text))}
    provider = _Provider(finder, FROM_IMAGES - {name_of(own) for own in requirements.values()})
    try:
        files = _resolve(provider, requirements)
    except (ResolutionImpossible, ResolutionTooDeep):
        # Two courses may want versions that exclude each other, and an index can hold both.
        files = {text: _resolve_alone(provider, text, own) for text, own in requirements.items()}
    return {text: files.get(text, []) for text in texts}
