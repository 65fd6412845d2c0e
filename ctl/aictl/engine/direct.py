"""Makes a call on each of many hosts, side by side. It is for reading: it takes no lock, and leaves no record."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import NamedTuple

from aictl.engine import ssh
from aictl.engine.forks import forks_of
from aictl.engine.host_session import Answer, Call, HostFailed, HostSession, Timeouts, remote_words
from aictl.engine.outcome import Outcome
from aictl.site.model import Site

# A host that takes longer is only being waited for, which costs the controller nothing. So the next one may begin.
_TURN_S = 2
_TICK_S = 0.2


class _Asked(NamedTuple):
    session: HostSession
    began: float


def _open(site: Site, host: str) -> HostSession:
    return HostSession(host, ssh.unattended(site, host, *remote_words(ssh.as_root(site))), site.secrets.get("sudo"))


def _ask(session: HostSession, call: Call, timeouts: Timeouts) -> Answer:
    with closing(session):
        return session.call(call, timeouts)


def call_hosts(
    site: Site, calls: Mapping[str, Call], timeouts: Timeouts, outcome: Outcome, tick: Callable[[], None]
) -> None:
    """Adds each host's result or failure to `outcome` as it comes. Hosts begin in the order of `calls`.

    Meanwhile it calls `tick`, at least a few times a second. An exception from that ends all calls.
    """
    waiting, forks = deque(calls), forks_of(site)
    running: dict[Future[Answer], _Asked] = {}
    with ThreadPoolExecutor(max(1, len(calls))) as pool:
        try:
            while waiting or running:
                tick()
                having_a_turn = sum(time.monotonic() < own.began + _TURN_S for own in running.values())
                for _ in range(min(len(waiting), forks - having_a_turn)):
                    session = _open(site, waiting.popleft())
                    running[pool.submit(_ask, session, calls[session.host], timeouts)] = _Asked(
                        session, time.monotonic()
                    )
                for done in wait(running, _TICK_S, FIRST_COMPLETED).done:
                    host = running.pop(done).session.host
                    try:
                        outcome.results[host] = done.result().found
                    except HostFailed as error:
                        outcome.failures.append(error.failure)
        finally:
            for own in running.values():
                own.session.interrupt()
