"""A class's title, which is its name in any language, and the name that Kubernetes knows it by."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from aictl.errors import BadInput
from aictl.sheets.words import cleaned, folded
from aictl.teaching.names import LONGEST, checked
from aictl.wording import listed, shown

_LONGEST_TITLE = 80
_DIGITS = 4


def checked_title(text: str) -> str:
    title = cleaned(text)
    if not folded(title) or len(title) > _LONGEST_TITLE:
        raise BadInput(
            "{title} cannot be a class's title. Use at most {limit} characters, with a letter or a digit among them.",
            "invalid_name",
            title=shown(text),
            limit=_LONGEST_TITLE,
        )
    return title


def is_title(text: str) -> bool:
    """One word in ASCII is meant as a tenant's own name, even if it is mistyped."""
    return not text.isascii() or " " in text.strip()


def name_for(title: str, taken: Collection[str]) -> str:
    """The title's own letters and digits if they tell all of it, and else a digest too."""
    words = re.findall("[a-z0-9]+", title.lower())
    plain = "-".join(words)
    if folded(plain) == folded(title) and plain not in taken:
        try:
            return checked("tenant", plain)
        except BadInput:
            pass
    stem = "-".join(["class", *words])[: LONGEST - _DIGITS - 1].rstrip("-")
    digest = hashlib.sha256(title.encode()).hexdigest()
    names = (f"{stem}-{digest[start : start + _DIGITS]}" for start in range(len(digest) - _DIGITS))
    return next(name for name in names if name not in taken)


def _spelling(text: str) -> str:
    return cleaned(text).casefold().replace(" ", "")


def _only(text: str, found: Sequence[str]) -> str | None:
    if len(found) > 1:
        raise BadInput(
            "the class {class_name} fits the tenants {tenants}. Give one of them another title.",
            "ambiguous_class",
            class_name=shown(text),
            tenants=listed(found),
        )
    return found[0] if found else None


def find_class(text: str, titles: Mapping[str, str]) -> str | None:
    """The tenant of that name or title, whatever the case and the spaces. `titles` has each one's, or nothing."""
    if (name := cleaned(text).lower()) in titles:
        return name
    return _only(text, [name for name, title in titles.items() if title and _spelling(title) == _spelling(text)])


def find_alike(text: str, spellings: Mapping[str, Iterable[str]]) -> str | None:
    """For rosters, whose punctuation varies. It still tells C from C++, and 1-12班 from 11-2班."""

    def essence(own: str) -> tuple[str, list[str]]:
        return folded(own), re.findall(r"\d+|[+#]", cleaned(own))

    wanted = essence(text)
    return _only(text, [name for name, own in spellings.items() if wanted[0] and wanted in map(essence, own)])
