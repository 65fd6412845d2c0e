"""A device's one user. Like a new device, it takes the first password that it is given."""

from pathlib import Path

from aictl.files import write_atomically

_TRIES = 3


class Account:
    def __init__(self, user: str, file: Path) -> None:
        self.user, self.file, self.failures = user, file, 0

    @property
    def is_locked(self) -> bool:
        return self.failures >= _TRIES

    def admits(self, user: str, password: str) -> bool:
        if not self.file.exists():
            write_atomically(self.file, password, 0o600)
        admitted = not self.is_locked and (user, password) == (self.user, self.file.read_text())
        self.failures = 0 if admitted else self.failures + 1
        return admitted
