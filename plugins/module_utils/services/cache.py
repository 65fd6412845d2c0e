"""The node's cache of datasets, as the program aictl-cache. It takes one JSON request, and prints JSON lines.

A dataset is at its public path, and its label on the Node, only while it is complete.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import math
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    Refusal,
    attempt,
    last_lines,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import (
    make_folders,
    read_text,
    write_atomically,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import KUBELET_CONF, Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.storage import (
    host_storage,
    mirror,
    mounts,
    path_users,
    share_health,
)

PROGRAM = "/usr/local/sbin/aictl-cache"
NAME = r"[a-z0-9](?:[a-z0-9._-]{0,61}[a-z0-9])?"
LABEL = "cache.aictl.cluster/"
# Kubelet evicts pods when less than 15% is free on the disk that holds the images.
_FULLEST = 0.8
_MAKE_ROOM = "Evict a dataset, free space on that disk, or set storage.cache_limit_gb."
_CHECKPOINT_S = 60

State = dict[str, Any]


def _print_json(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _gb(amount: float) -> str:
    return f"{amount / 1e9:.3g} GB" if amount < 1e12 else f"{amount / 1e9:.0f} GB"


def _nearest_existing(folder: Path) -> Path:
    """A dry run makes no folder, and so looks at the disk on which it would be."""
    return next(own for own in (folder, *folder.parents) if own.exists())


class Cache:
    def __init__(self, settings: host_storage.Settings, dry_run: bool = False) -> None:
        self.settings, self.changes = settings, Changes(dry_run)
        self.root = Path(settings["local_path"], "cache")
        self.work = self.root / ".aictl"
        self.kubectl = Kubectl(conf=KUBELET_CONF)
        # The bytes of each dataset that a dry run would have evicted by now.
        self.as_if_evicted: dict[str, int] = {}

    def _states(self) -> dict[str, State]:
        return {file.stem: json.loads(file.read_bytes()) for file in sorted(self.work.glob("*.json"))}

    def _save(self, name: str, state: State) -> None:
        write_atomically(self.work / f"{name}.json", json.dumps(state))

    def _label(self, name: str, complete: bool) -> None:
        label = f"{LABEL}{name}=complete" if complete else f"{LABEL}{name}-"
        retry(lambda: self.kubectl.run("label", "--overwrite", "node", self.settings["node"], label, timeout=15), 10)

    @contextlib.contextmanager
    def _locked(self, name: str, seconds: float = 2) -> Iterator[None]:
        def take() -> None:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Refusal(f"another run is at work on {name}", "Wait for it.") from None

        if self.changes.check_mode:
            yield
            return
        make_folders(self.root)
        self.work.mkdir(mode=0o700, exist_ok=True)
        with (self.work / f"{name}.lock").open("a") as lock:
            retry(take, seconds, pause=0.1)
            yield

    def _withdraw(self, name: str, what: str) -> bool:
        """Takes a complete dataset out of sight, unless it is in use. A pod may come until the very last moment."""
        public, node = self.root / name, self.settings["node"]
        if not public.exists():
            return self.changes.make(what)
        path_users.require_unused(str(public), node)
        if not self.changes.make(what):
            return False
        self._label(name, False)
        try:
            path_users.require_unused(str(public), node)
        except Refusal:
            self._label(name, True)
            raise
        public.rename(self.work / f"{name}.data")
        return True

    def _require_source(self, source: str) -> None:
        points = [mount["path"] for mount in share_health.recorded() if Path(source).is_relative_to(mount["path"])]
        for point, found in share_health.probe(points).items():
            if found["state"] != "mounted":
                raise HostError(f"{point} is {found['state']}", "Run `aictl storage list`.")
        real, root = Path(source).resolve(), self.root.resolve()
        if real.is_relative_to(root) or root.is_relative_to(real):
            raise Refusal(f"{source} overlaps the cache, {self.root}", "Name a folder on a share.")
        # An empty source is more often a missing mount than a wish to empty the copy.
        if not real.is_dir() or not any(real.iterdir()):
            raise HostError(
                f"{source} is not a folder with anything in it", "Check the path, and `aictl storage list`."
            )

    def _make_room(self, name: str, state: State, growth: int) -> None:
        def shortage() -> str | None:
            disk, limit = shutil.disk_usage(_nearest_existing(self.root)), self.settings["cache_limit_gb"]
            others = [other for key, other in self._states().items() if key not in (name, *self.as_if_evicted)]
            total, coming = sum(other["bytes"] for other in others), sum(other["missing_bytes"] for other in others)
            if limit and total + state["bytes"] > limit * 1e9:
                return f"its {_gb(state['bytes'])} and the cache's {_gb(total)} are over the limit of {limit} GB"
            free = disk.free + sum(self.as_if_evicted.values())
            reserve = 0 if limit else disk.total * (1 - _FULLEST)
            if growth <= (room := max(free - coming - reserve, 0)):
                return None
            reason = f"it needs {_gb(growth)} more, and there is room for {_gb(room)}"
            return reason if limit else f"{reason} before the disk is {_FULLEST:.0%} full"

        if shortage():
            self._evict_expired(sparing=name)
        if reason := shortage():
            raise Refusal(f"{name} does not fit: {reason}", _MAKE_ROOM)

    def _copy(self, name: str, state: State, plan: mirror.Plan) -> None:
        data, boot, said = str(self.work / f"{name}.data"), _boot_id(), [0.0]

        def checkpoint(copied: int) -> None:
            """What was written before it survives a power cut."""
            now = time.time() - 1  # File times lag the clock a little.
            run("sync", "--file-system", self.work, timeout=3600)
            state.update(boot=boot, unsynced_since=now, missing_bytes=plan.bytes - copied)
            self._save(name, state)

        def progress(copied: int) -> None:
            if time.monotonic() - said[0] > 0.5:
                said[0] = time.monotonic()
                _print_json(progress={"bytes": plan.bytes, "copied": copied})
            if time.time() - state["unsynced_since"] > _CHECKPOINT_S:
                checkpoint(copied)

        plan.remove_stale(data)
        if state["boot"] != boot:
            checkpoint(plan.bytes - plan.missing_bytes)
        plan.add_missing(data, progress)
        checkpoint(plan.bytes)
        os.rename(data, self.root / name)

    def add(self, name: str, source: str | None, expires: int | None) -> None:
        """With no source, it brings a dataset that is here up to date."""
        with self._locked(name):
            old, is_complete = self._states().get(name), (self.root / name).exists()
            if not old and (not source or os.path.lexists(self.root / name)):
                raise Refusal(f"{self.root / name} is not a dataset of aictl's", "Add it, or move that folder away.")
            if old and source not in (None, old["source"]):
                raise Refusal(f"{name} is a copy of {old['source']}", "Evict it first, or use another name.")
            state = old or {"format": 1, "source": source, "expires": None}
            if not old or is_complete:
                state |= {"boot": _boot_id(), "unsynced_since": time.time() - 1}
            if expires is not None:
                state["expires"] = time.time() + expires if expires else None
            self._require_source(state["source"])
            copy = self.root / name if is_complete else self.work / f"{name}.data"
            unsynced_since = math.inf if state["boot"] == _boot_id() else state["unsynced_since"]
            plan = mirror.Plan(state["source"], str(copy), _nearest_existing(self.work), unsynced_since)
            state |= {"files": plan.files, "bytes": plan.bytes, "missing_bytes": plan.missing_bytes}
            copying = plan.differs or not is_complete
            with self._locked(".room", 600):
                if copying:
                    self._make_room(name, state, plan.missing_bytes - plan.freed_bytes)
                    copying = self._withdraw(name, f"copy {_gb(plan.missing_bytes)} of {name}")
                if self.changes.check_mode:
                    return
                self._save(name, state)
            if copying:
                self._copy(name, state, plan)
            self._label(name, True)

    def sync(self, name: str | None, expires: int | None) -> None:
        for own in (own for own in self._states() if name in (None, own)):
            self.add(own, None, expires)

    def evict(self, name: str) -> None:
        with self._locked(name):
            if name in self._states() and self._withdraw(name, f"evict {name}"):
                data, points = self.work / f"{name}.data", mounts.mount_points()
                if kept := [str(data)] if str(data) in points else mounts.remove_tree(data, points):
                    raise Refusal(
                        f"{', '.join(kept)} is a mount, and was left as it is", "Unmount it, and evict again."
                    )
                (self.work / f"{name}.json").unlink()

    def _evict_expired(self, sparing: str | None = None) -> None:
        for name, state in self._states().items():
            if name != sparing and state["expires"] and state["expires"] < time.time():
                with contextlib.suppress(Refusal):
                    self.evict(name)
                    if self.changes.check_mode:
                        self.as_if_evicted[name] = state["bytes"] - state["missing_bytes"]

    def tidy(self) -> None:
        """The labels are checked too, as a restore or a lost disk can leave them wrong."""
        self._evict_expired()
        (node,) = self.kubectl.items("nodes", f"--field-selector=metadata.name={self.settings['node']}")
        labelled = {key[len(LABEL) :] for key in node["metadata"]["labels"] if key.startswith(LABEL)}
        for name in labelled ^ {name for name in self._states() if (self.root / name).exists()}:
            with contextlib.suppress(Refusal), self._locked(name) if self.work.exists() else contextlib.nullcontext():
                self._label(name, (self.root / name).exists())

    def datasets(self) -> list[State]:
        return [
            {
                "name": name,
                "path": str(self.root / name),
                "state": "complete" if (self.root / name).exists() else "partial",
            }
            | {key: state[key] for key in ("source", "files", "bytes", "missing_bytes", "expires")}
            for name, state in self._states().items()
        ]


def _boot_id() -> str:
    return read_text(Path("/proc/sys/kernel/random/boot_id")).strip()


def _serve(request: dict[str, Any]) -> dict[str, Any]:
    settings, action = host_storage.settings(), request["action"]
    if request.get("cluster") not in (None, settings["cluster"]):
        raise Refusal("it belongs to another cluster", "Check the address and -C.")
    cache = Cache(settings, request.get("dry_run", False))
    if action == "tidy":
        cache.tidy()
    elif action != "status":
        host_storage.require_local_disks(settings)
        if not re.fullmatch(NAME, request["name"] or ("all" if action == "sync" else "")):
            raise HostError(
                "that cannot name a dataset", "Use at most 63 lower-case letters, digits, '.', '_' and '-'."
            )
        if action == "add":
            if not (request.get("source") or "").startswith("/"):
                raise HostError("the source must be a whole path on the hosts", "Write it like /data/coco.")
            cache.add(request["name"], os.path.normpath(request["source"]), request.get("expires"))
        elif action == "sync":
            cache.sync(request["name"], request.get("expires"))
        else:
            cache.evict(request["name"])
    return {"changes": cache.changes.by_host.get("", []), "datasets": cache.datasets()}


def call(changes: Changes, **request: Any) -> dict[str, Any]:
    """For the playbook. The copy forks, which a module must not."""
    done = attempt(PROGRAM, json.dumps({**request, "dry_run": changes.check_mode}), timeout=7 * 86400)
    if not done.stdout:
        raise HostError(
            f"{PROGRAM} failed: {last_lines(done.stderr)}", "Give the site `storage`, and run `aictl apply`."
        )
    if "error" in (answer := json.loads(done.stdout.splitlines()[-1])):
        raise (Refusal if answer["refused"] else HostError)(answer["error"], answer["advice"])
    for what in answer["changes"]:
        changes.make(what)
    return {"datasets": answer["datasets"]}


def main() -> None:
    try:
        _print_json(**_serve(json.loads(sys.argv[1])))
    except (HostError, OSError) as error:
        _print_json(error=str(error), advice=getattr(error, "advice", ""), refused=isinstance(error, Refusal))
        sys.exit(1)


if __name__ == "__main__":
    main()
