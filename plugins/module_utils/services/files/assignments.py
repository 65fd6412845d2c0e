"""A teacher hands a folder out to each student's home, and later collects a copy of each.

An assignment is a ConfigMap in its tenant, which no user can read or write. Its files lie in the tenant's folder:

    assignments/NAME/handout
    assignments/NAME/collected-TIME/STUDENT
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api, Conflict
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import places
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import Caller, Class
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError, Record
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import roles_of

FORMAT = 1
SELECTOR = "labelSelector=aictl.cluster/kind%3Dassignment"
# Of a handout, and of what is collected from one student. Datasets belong in /shared.
MOST_BYTES = 2 << 30
_ROOM = [MOST_BYTES, 200_000]
_LONGEST_NAME, _MOST_ASSIGNMENTS = 60, 500
_AT_ONCE = 8
# A ConfigMap holds 1 MiB, for a class of any size.
_NAMED_FILES, _LONGEST_PATH = 2, 60


def assignment_in(config_map: Item) -> Item:
    record = dict(json.loads(config_map["data"]["assignment.json"]))
    if record.pop("format") > FORMAT:
        raise FilesError("a newer aictl has written this assignment", "newer_format")
    return record


def _folder_name(text: str) -> str:
    return text.replace("/", "-").lstrip(".")[:_LONGEST_NAME]


def _config_maps(tenant: Class) -> str:
    return f"/api/v1/namespaces/{tenant.name}/configmaps"


def _object_name(name: str) -> str:
    return f"assignment-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}"


def _data(record: Item) -> Item:
    return {"assignment.json": json.dumps({"format": FORMAT, **record}, ensure_ascii=False)}


def _all(api: Api, tenant: Class) -> list[Item]:
    found = map(assignment_in, api.items(f"{_config_maps(tenant)}?{SELECTOR}"))
    return sorted(found, key=lambda own: float(own["handed_out"]))


def _live(api: Api, tenant: Class, name: str) -> Item:
    if not (found := api.find(f"{_config_maps(tenant)}/{_object_name(name)}")):
        raise FilesError(f"there is no assignment {name}. `aictl assignment list` shows them", "unknown_name")
    return found


def _change(api: Api, tenant: Class, name: str, change: Callable[[Item], Item]) -> Item:
    """A deadline may pass while a teacher is changing it."""
    while True:
        live = _live(api, tenant, name)
        record = change(assignment_in(live))
        patch = {"metadata": {"resourceVersion": live["metadata"]["resourceVersion"]}, "data": _data(record)}
        with suppress(Conflict):
            api.patch(f"{_config_maps(tenant)}/{_object_name(name)}", patch)
            return record


def _students(api: Api, tenant: Class) -> list[Item]:
    return [user for user in tenant.members(api) if roles_of(user)[tenant.name] == "member"]


def _require_future(due: float | None) -> None:
    if due is not None and not time.time() < due < time.time() + 10 * 366 * 86400:
        raise FilesError("by the cluster's clock, that deadline has passed, or is years away", "invalid_value")


def list_assignments(caller: Caller) -> Iterator[Record]:
    """A student sees only their own part."""
    for record in _all(caller.api, caller.tenant):
        if record["collection"] and caller.role != "admin":
            students = record["collection"]["students"]
            record["collection"]["students"] = {name: own for name, own in students.items() if name == caller.name}
        yield {"entry": record}
    yield {"result": {}}


def check_hand_out(caller: Caller, name: str, due: float | None, size: int) -> Iterator[Record]:
    caller.require_admin()
    caller.tenant.require_open()
    if not name or name != _folder_name(name) or not name.isprintable() or name != name.strip():
        message = f"{name!r} cannot name an assignment. Use up to {_LONGEST_NAME} characters, with no '/' or first '.'"
        raise FilesError(message, "invalid_value")
    if size > MOST_BYTES:
        raise FilesError(
            f"a handout may have {MOST_BYTES >> 30} GiB and {_ROOM[1]} files. Put data in /shared", "too_large"
        )
    if len({name, *(own["name"] for own in _all(caller.api, caller.tenant))}) > _MOST_ASSIGNMENTS:
        raise FilesError(f"a class may have {_MOST_ASSIGNMENTS} assignments. Remove an old one", "too_large")
    _require_future(due)
    yield {"result": {"students": [user["name"] for user in _students(caller.api, caller.tenant)]}}


def _of_a_folder(records: Iterator[Record]) -> Iterator[Record]:
    if "folder" not in (first := next(records)):
        raise FilesError("only a folder can be handed out. Put the file in one", "invalid_value")
    yield first
    yield from records


def _store(caller: Caller, name: str, due: float | None) -> Item:
    tenant = caller.tenant
    folder = f"{_folder_name(tenant.record.get('title') or tenant.name) or tenant.name}/{name}"
    record = {"name": name, "folder": folder, "by": caller.name, "handed_out": time.time(), "collection": None}
    record |= {"due": due, "collected_due": None}
    metadata = {"name": _object_name(name), "labels": {"aictl.cluster/kind": "assignment"}}
    try:
        caller.api.post(_config_maps(tenant), {"metadata": metadata, "data": _data(record)})
    except Conflict:
        return _change(caller.api, tenant, name, lambda old: old | {"due": due or old["due"]})
    return record


def _give(tenant: Class, record: Item, student: Item) -> Record:
    handout = places.ask(tenant.assignments().below(f"{record['name']}/handout"), "read")
    try:
        done = places.write(tenant.home(student).below(record["folder"]), handout)
    except FilesError as error:
        return {"files": 0, "kept": 0, "problem": str(error)}
    problem = "; ".join(f"{own['path']}: {own['why']}" for own in done["left_out"][:_NAMED_FILES])
    return {"files": done["files"], "kept": done["kept_count"], "problem": problem}


def hand_out(
    caller: Caller, name: str, due: float | None, source: str | None, records: Iterator[Record]
) -> Iterator[Record]:
    """From `source` on the share, or else from the request. No file that a student has is ever replaced."""
    next(check_hand_out(caller, name, due, 0))
    tenant = caller.tenant
    if source is not None:
        records = places.ask(caller.place(source), "read")
    handout = tenant.assignments().below(f"{name}/handout")
    try:
        stored = places.write(handout, _of_a_folder(records), whole=True, replace=True, room=_ROOM)
    except FilesError as error:
        if error.code == "too_large":
            next(check_hand_out(caller, name, due, MOST_BYTES + 1))
        raise
    record, students = _store(caller, name, due), _students(caller.api, tenant)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        given = dict(zip((user["name"] for user in students), pool.map(partial(_give, tenant, record), students)))
    yield {"result": {"folder": record["folder"], "students": given, "left_out": stored["left_out"]}}


def set_due(caller: Caller, name: str, due: float | None, dry_run: bool) -> Iterator[Record]:
    caller.require_admin()
    caller.tenant.require_open()
    _require_future(due)
    old = assignment_in(_live(caller.api, caller.tenant, name))
    if not dry_run:
        _change(caller.api, caller.tenant, name, lambda record: record | {"due": due})
    yield {"result": {"is_change": old["due"] != due}}


def remove(caller: Caller, name: str, dry_run: bool) -> Iterator[Record]:
    """All files stay."""
    caller.require_admin()
    caller.tenant.require_open()
    _live(caller.api, caller.tenant, name)
    if not dry_run:
        caller.api.delete(f"{_config_maps(caller.tenant)}/{_object_name(name)}", {})
    yield {"result": {}}


def _named(paths: list[str]) -> list[str]:
    return [path[-_LONGEST_PATH:].encode(errors="replace").decode() for path in paths[:_NAMED_FILES]]


def _take(tenant: Class, record: Item, folder: str, student: Item) -> Record:
    """Its `state` is `collected`, `missing`, or `failed` if another try may succeed."""
    late: list[str] = []

    def submission() -> Iterator[Record]:
        for own in places.ask(tenant.home(student).below(record["folder"]), "read", room=_ROOM):
            if own.get("file") == "":
                raise FilesError("it is no folder", "invalid_path")
            if own.get("left_out") == "":
                raise FilesError(own["why"], "invalid_path")
            if "file" in own and record["due"] and own["changed"] > record["due"]:
                late.append(own["file"])
            yield own

    target = tenant.assignments().below(f"{folder}/{student['name']}")
    try:
        if places.exists(target):
            return {"state": "collected"}
        # Bytes that grow between the listing and the reading are no reason to fail.
        done = places.write(target, submission(), whole=True, room=[2 * MOST_BYTES, _ROOM[1]])
    except FilesError as error:
        is_final = error.code in ("not_found", "forbidden", "invalid_path", "invalid_value", "too_large")
        return {"state": "missing" if is_final else "failed", "problem": str(error)[-2 * _LONGEST_PATH :]}
    if not done:
        return {"state": "collected"}
    left_out = [f"{own['path'] or '.'}: {own['why']}" for own in done["left_out"]]
    counts = {"files": done["files"], "size": done["size"], "late": len(late), "left_out": done["left_out_count"]}
    return {"state": "collected", **counts, "late_files": _named(late), "left_out_files": _named(left_out)}


def collect(api: Api, tenant: Class, record: Item, moment: float) -> Item:
    """A copy is named by its `moment` and never replaced, so this can be repeated after any failure."""
    folder = f"{record['name']}/collected-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(moment))}"
    earlier = record["collection"]["students"] if (record["collection"] or {}).get("folder") == folder else {}
    done = {name: own for name, own in earlier.items() if own["state"] != "failed"}
    students = [user for user in _students(api, tenant) if user["name"] not in done]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        done |= zip((user["name"] for user in students), pool.map(partial(_take, tenant, record, folder), students))
    collection, news = {"folder": folder, "time": time.time(), "students": done}, {}
    if moment == record["due"] and all(own["state"] != "failed" for own in done.values()):
        news["collected_due"] = moment

    def noted(old: Item) -> Item:
        """A deadline's later tries must not hide a newer copy that the teacher has taken."""
        is_newest = not old["collection"] or old["collection"]["folder"] <= folder
        return old | news | {"collection": collection if is_newest else old["collection"]}

    return _change(api, tenant, record["name"], noted)


def collect_now(caller: Caller, name: str, dry_run: bool) -> Iterator[Record]:
    caller.require_admin()
    caller.tenant.require_open()
    record = assignment_in(_live(caller.api, caller.tenant, name))
    yield {"result": record if dry_run else collect(caller.api, caller.tenant, record, time.time())}
