"""Users' passwords: making, checking and hashing them."""

import secrets

import bcrypt

from aictl.errors import BadInput

# No character that is taken for another on paper.
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class Made(str):
    """A password of 79 random bits. Slow hashing would add nothing to that, and minutes to a roster."""

    @classmethod
    def new(cls) -> "Made":
        return cls("-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4)))


def checked_password(password: str) -> str:
    if len(password) < 8 or len(password.encode()) > 72 or not password.isprintable():
        raise BadInput("a password must have 8 to 72 bytes, on one line. Choose another.", "invalid_password")
    return password


def hashed(password: str) -> str:
    return bcrypt.hashpw(password.encode(), bcrypt.gensalt(4 if isinstance(password, Made) else 10)).decode()


def matches(password: str, digest: str) -> bool:
    return bcrypt.checkpw(password.encode(), digest.encode())
