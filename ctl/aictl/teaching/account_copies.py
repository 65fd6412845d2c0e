"""The copies of the accounts that commands leave, and the reading of all copies for a restore.

A command writes to the control host that it goes through, to the share, and to the site's folder. Each control host's
recorder keeps a second file on its host and on the share.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from aictl.engine.history import state_folder
from aictl.errors import AictlError
from aictl.files import write_atomically
from aictl.teaching import folders, ids
from aictl.teaching.api import manifest
from aictl.teaching.names import USERS
from aictl.teaching.office import Office, stored
from ansible_collections.aictl.cluster.plugins.module_utils import accounts
from ansible_collections.aictl.cluster.plugins.module_utils.accounts import Accounts, History, merged, updated

_ON_HOST = "/var/lib/aictl"


def reader(office: Office) -> accounts.Get:
    return partial(office.api.ask, "GET")


def write_history(office: Office, history: History) -> None:
    text = json.dumps({"format": accounts.FORMAT} | history._asdict(), sort_keys=True)
    office.api.apply(manifest("ConfigMap", accounts.HISTORY, USERS, data={"history.json": text}))


def _places(office: Office) -> dict[str, list[folders.Call]]:
    """Each folder with copies, and the checks that come before its use."""
    places: dict[str, list[folders.Call]] = {_ON_HOST: []}
    if root := office.offer["root"]:
        places[f"{root}/tenants"] = [("share", root), ("folder", f"{root}/tenants", "0755", 0, 0)]
    return places


def _own_copy(office: Office) -> Path:
    return state_folder(office.site) / accounts.file_name(office.door.cluster_id)


def _read(office: Office, host: str, folder: str) -> list[Accounts]:
    names = [accounts.file_name(office.door.cluster_id, recorded) for recorded in (False, True)]
    lines = folders.run(office, host, [*_places(office)[folder], *(("print_line", f"{folder}/{n}") for n in names)])
    return [Accounts(**stored(line)) for line in lines if line.startswith("{")]


def read_all(office: Office) -> list[Accounts]:
    """Every copy that can be reached."""
    _, *on_share = _places(office)
    places = [(host, _ON_HOST) for host in office.site.with_role("control")]
    places += [(office.door.host, folder) for folder in on_share]
    copies = []
    with ThreadPoolExecutor(8) as pool:
        for reading in [pool.submit(_read, office, *place) for place in places]:
            try:
                copies += reading.result()
            except AictlError as error:
                office.warnings.append(f"a copy of the accounts was not read: {error}")
    # Only as a last resort: a laptop that has lain idle may know ids that have since gone to others.
    if not copies and _own_copy(office).exists():
        return [Accounts(**stored(_own_copy(office).read_bytes()))]
    return copies


def _keep_history(office: Office, newest: Accounts) -> None:
    """In the cluster, where each recorder finds it, also one that was down during a removal."""
    history = accounts.read_history(reader(office))
    if history:
        if history.removed != newest.removed:
            write_history(office, history._replace(removed=newest.removed))
    elif taken := range(ids.FIRST, ids.last_taken(office) + 1):
        # Whoever was removed before the first copy left only a gap among the ids.
        known = newest.tenants | newest.users
        newest.removed = sorted({*newest.removed, *(number for number in taken if str(number) not in known)})
        write_history(office, History(newest.removed, {}))


def save(office: Office) -> None:
    """A share that is down does not stand in the way, or nobody could be locked out meanwhile."""
    _, *on_share = _places(office)
    copies = {_ON_HOST: _read(office, office.door.host, _ON_HOST)}
    for folder in on_share:
        try:
            copies[folder] = _read(office, office.door.host, folder)
        except AictlError as error:
            office.warnings.append(f"the share has no new copy of the accounts: {error}")
    now = int(folders.run(office, office.door.host, [("date", "+%s")])[-1])
    known = merged(copy for found in copies.values() for copy in found)
    newest = updated(known, accounts.in_cluster(reader(office), now))
    _keep_history(office, newest)
    name, text = accounts.file_name(office.door.cluster_id), newest.as_text()
    folders.run(office, office.door.host, [("write_private", f"{folder}/{name}", text) for folder in copies])
    write_atomically(_own_copy(office), text, 0o600)
