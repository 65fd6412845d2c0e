"""Holds the cluster lock for as long as one ansible-playbook lives, and writes that run into the hosts' history.

It is a process of its own, because no task lasts the whole run. It reads its config from stdin, and answers once.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

from aictl.engine.run_state import LockRequest, RunState

_CONNECT_S = 30
# Once a majority has answered, a dead host may hold the run up no longer than this.
_STRAGGLERS_S = 1.5
_HEARTBEAT_S = 3


class Link:
    """A root shell on one control host, running lock.sh."""

    def __init__(self, address: str, command: list[str], config: LockRequest) -> None:
        self.address = address
        self.command = command
        self.config = config
        self.process: asyncio.subprocess.Process | None = None
        self.reader: asyncio.Task[None] | None = None
        self.answers: asyncio.Queue[str | None] = asyncio.Queue()
        self.is_open = self.is_held = self.is_refused = self.is_broken = False
        self.rival: dict[str, Any] | None = None
        self.turn = asyncio.Lock()

    def close(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()
            with contextlib.suppress(ProcessLookupError):
                self.process.kill()
        if self.reader:
            self.reader.cancel()
        self.process = None
        self.is_open = False
        self.is_held = False

    async def _read(self, output: asyncio.StreamReader) -> None:
        """All the time, because the shell says unasked that another run breaks the lock."""
        while text := (await output.readline()).decode(errors="replace"):
            if text.strip() == "aictl:broken":
                self.is_broken = True
            elif text.startswith("aictl:"):
                self.answers.put_nowait(text.removeprefix("aictl:").strip())
            elif any(sign in text for sign in self.config["refusals"]):
                # Trying a refused login again could get the user locked out.
                self.is_refused = True
                break
        self.answers.put_nowait(None)

    async def _exchange(self, line: str | None, seconds: float) -> str | None:
        """None if the link is lost."""
        answer = None
        if self.process and self.process.stdin:
            with contextlib.suppress(TimeoutError, OSError):
                if line:
                    self.process.stdin.write(f"{line}\n".encode())
                async with asyncio.timeout(seconds):
                    answer = await self.answers.get()
        if answer is None:
            self.close()
        return answer

    async def connect(self) -> None:
        async with self.turn:
            if not self.is_open and not self.is_refused:
                pipe = asyncio.subprocess.PIPE
                self.process = await asyncio.create_subprocess_exec(
                    *self.command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT
                )
                assert self.process.stdout
                self.answers = asyncio.Queue()
                self.reader = asyncio.create_task(self._read(self.process.stdout))
                self.is_open = await self._exchange(self.config["password"], _CONNECT_S) == "ready"

    async def ask(self, verb: str, document: Any = "") -> str | None:
        if not self.is_open:
            return None
        async with self.turn:
            return await self._exchange(f"aictl:{verb} {json.dumps(document)}", 20)

    async def take(self) -> None:
        answer = await self.ask("take", self.config["holder"]) or ""
        self.is_held = answer == "held"
        self.rival = None
        if answer.startswith("busy"):
            self.rival = {}
            with contextlib.suppress(ValueError, TypeError):
                self.rival = dict(json.loads(answer.removeprefix("busy")))


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        return not Path("/proc/self").exists() or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class LockHolder:
    def __init__(self, config: LockRequest) -> None:
        self.config = config
        self.state = RunState(config["run_state"])
        self.started = time.monotonic()
        # Everyone takes them in the same order, so of two who start together, exactly one wins.
        self.links = [Link(address, command, config) for address, command in sorted(config["commands"].items())]
        self.connecting: set[asyncio.Task[None]] = set()

    def _is_majority(self, count: int) -> bool:
        return 2 * count > len(self.links)

    async def acquire(self) -> dict[str, Any]:
        self.connecting = pending = {asyncio.create_task(link.connect()) for link in self.links}
        while pending and not self._is_majority(sum(link.is_open for link in self.links)):
            _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=_STRAGGLERS_S)
        for link in self.links:
            if self.config["holder"].get("broke_lock"):
                await link.ask("break")
            await link.take()
            # A rival that is dying, or that has lost to this run, lets go in a moment.
            if link.rival is not None and any(other.is_held for other in self.links):
                await link.take()
            if link.rival is not None:
                return {"holder": link.rival}
        return {"held": [link.address for link in self.links if link.is_held]}

    def _stop_run(self) -> None:
        self.state.add(result="interrupted")
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.config["pid"], signal.SIGTERM)

    async def _hold(self, link: Link) -> None:
        while True:
            await link.connect()
            await (link.ask("ping") if link.is_held else link.take())
            rivals = [other.rival for other in self.links if other.rival is not None]
            if self._is_majority(len(rivals)) or any(rival.get("broke_lock") for rival in rivals):
                self._stop_run()
                return
            await asyncio.sleep(_HEARTBEAT_S)

    async def _log(self, **facts: Any) -> None:
        """Only on hosts that preflight has found to be this cluster's."""
        run_state = self.state.read()
        entry = {"format": 1, "cluster": run_state.get("cluster"), **self.config["holder"], **facts}
        own = [link for link in self.links if link.address in run_state.get("own_hosts", [])]
        await asyncio.gather(*(link.ask("log", entry) for link in own))

    async def keep(self) -> None:
        holding = [asyncio.create_task(self._hold(link)) for link in self.links]
        logged, seen_size = None, 0
        while _is_alive(self.config["pid"]):
            # Under nohup, ansible-playbook would outlive a killed aictl, and go on with nobody watching.
            if self.config["caller"] and not _is_alive(self.config["caller"]):
                self._stop_run()
            if any(link.is_broken for link in self.links):
                self._stop_run()
            # With many hosts it has hundreds of kB, which is too much to parse at every turn.
            if (size := self.state.size()) != seen_size:
                run_state, seen_size = self.state.read(), size
                if "cluster" in run_state and logged != (progress := run_state.get("progress", "running")):
                    await self._log(result=progress, seconds=None)
                    logged = progress
            await asyncio.sleep(0.05)
        run_state = self.state.read()
        result = run_state.get("result") or ("failed" if run_state.get("ended") else "interrupted")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._log(result=result, seconds=round(time.monotonic() - self.started, 1))
        for task in holding:
            task.cancel()


async def main() -> None:
    lock_holder = LockHolder(json.load(sys.stdin))
    try:
        verdict = await lock_holder.acquire()
        print(json.dumps(verdict), flush=True)
        if "held" in verdict:
            await lock_holder.keep()
    finally:
        for link in lock_holder.links:
            link.close()


if __name__ == "__main__":
    asyncio.run(main())
