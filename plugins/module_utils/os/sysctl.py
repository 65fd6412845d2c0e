"""Sets sysctls, and takes out each line elsewhere that would undo them at boot or at a restart of tuned or ufw."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER, read_text

# It sorts after 99-sysctl.conf, the usual link to /etc/sysctl.conf.
OWN_FILE = "99-zz-aictl.conf"
# Of files with one name, only the one in the first of these folders counts.
_FOLDERS = ("etc/sysctl.d", "run/sysctl.d", "usr/local/lib/sysctl.d", "usr/lib/sysctl.d")
# tuned and `sysctl --system` read the first after all of sysctl.d. ufw and tuned read their own when they start.
_READ_LATER = ("etc/sysctl.conf", "etc/ufw/sysctl.conf", "etc/tuned/*/tuned.conf", "etc/tuned/profiles/*/tuned.conf")
_SETTING = re.compile(r"(?m)^[ \t]*-?[ \t]*([^#;=\s]+)[ \t]*=(.*)$")


def without_conflicts(text: str, sysctls: Mapping[str, int]) -> str:
    """Makes a comment of each line that gives one of these another value."""

    def checked(line: re.Match[str]) -> str:
        pattern, given = line[1].replace("/", "."), re.split("[#;]", line[2])[0].strip().strip("\"'")
        if any(fnmatchcase(name, pattern) and given != str(value) for name, value in sysctls.items()):
            return f"# Switched off by aictl: {line[0]}"
        return line[0]

    return _SETTING.sub(checked, text)


def _later_files(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file that is read after aictl's, and where to write it changed. A package's file gets a copy in /etc."""
    by_name = {path.name: path for folder in reversed(_FOLDERS) for path in (root / folder).glob("*.conf")}
    for name in sorted(by_name):
        if name > OWN_FILE:
            yield by_name[name], root / _FOLDERS[0] / name
    for pattern in _READ_LATER:
        for path in sorted(root.glob(pattern)):
            yield path, path


def converge(changes: Changes, sysctls: Mapping[str, int], root: Path = Path("/")) -> None:
    lines = "".join(f"{name} = {value}\n" for name, value in sysctls.items())
    converge_text(changes, root / _FOLDERS[0] / OWN_FILE, HEADER + lines)
    for source, target in _later_files(root):
        found = read_text(source)
        if (wanted := without_conflicts(found, sysctls)) != found:
            converge_text(changes, target, wanted, mode=None)
    paths = {name: root.joinpath("proc/sys", *name.split(".")) for name in sysctls}
    current = {name: int(read_text(path) or 0) for name, path in paths.items()}
    for name, value in sysctls.items():
        if current[name] != value and changes.make(f"set {name} to {value}"):
            paths[name].write_text(f"{value}\n")
            if int(read_text(paths[name])) != value:
                raise HostError(f"the kernel did not keep {name} = {value}")
