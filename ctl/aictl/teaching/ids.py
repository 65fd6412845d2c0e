"""UIDs and GIDs, from one counter that only rises."""

from aictl.teaching import folders
from aictl.teaching.api import Conflict, manifest, path_of
from aictl.teaching.names import USERS
from aictl.teaching.office import Office

# Above what distributions give to local accounts, and below the subordinate ranges at 100000.
FIRST = 70001


def last_taken(office: Office) -> int:
    live = office.api.find(f"/api/v1/namespaces/{USERS}/configmaps/ids")
    return int(live["data"]["last"]) if live else FIRST - 1


def take(office: Office, count: int, above: int = 0) -> range:
    counter, floor = manifest("ConfigMap", "ids", USERS), max(FIRST - 1, folders.last_id(office), above)
    while True:
        live = office.api.find(path_of(counter))
        first = max(floor, int(live["data"]["last"]) if live else 0) + 1
        if office.dry_run:
            return range(first, first + count)
        data = {"data": {"format": "1", "last": str(first + count - 1)}}
        try:
            office.api.ask("PUT" if live else "POST", path_of(counter, named=bool(live)), (live or counter) | data)
        except Conflict:
            continue
        folders.note_last_id(office, first + count - 1)
        return range(first, first + count)
