"""How many hosts the controller works on at once."""

import os

from aictl.site.model import Site

# A fork mostly waits for its host. With many more than these, logins get so little of a core that they time out.
_FORKS_PER_CORE = 4
# A fork takes under half of this. The rest is for Ansible itself, and for whatever else the laptop runs.
_BYTES_PER_FORK = 256 << 20
# A restore starts etcd on all control hosts in one task, and each waits for the others.
_FEWEST = 8
_MOST = 64


def forks_for(cores: int, memory_bytes: int) -> int:
    return max(_FEWEST, min(cores * _FORKS_PER_CORE, memory_bytes // _BYTES_PER_FORK, _MOST))


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1  # macOS


def forks_of(site: Site) -> int:
    if site.settings.ansible.forks:
        return site.settings.ansible.forks
    return forks_for(_usable_cores(), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
