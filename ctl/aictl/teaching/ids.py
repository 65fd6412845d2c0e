"""UIDs and GIDs, from one counter that only rises."""

from aictl.teaching import folders
from aictl.teaching.api import Conflict, manifest, path_of
from aictl.teaching.names import USERS
from aictl.teaching.office import Office

# Above what distributions give to local accounts, and below the subordinate ranges at 100000.
FIRST = 70001


def take(office: Office, count: int) -> range:
    counter, floor = manifest("ConfigMap", "ids", USERS), max(FIRST - 1, folders.last_id(office))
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
