"""The requirements that a site may list for pip: a name, with extras, versions and a marker, and nothing else."""

import re
from typing import Annotated

from pydantic import AfterValidator

from aictl.wording import shown

# Before the marker. It leaves out options, URLs and paths.
_NAME_AND_VERSIONS = r"[A-Za-z0-9][A-Za-z0-9._ ,<>=!~*+()\[\]-]*"
_ARCHIVES = (".whl", ".zip", ".tar.gz", ".txt")
_OUR_OWN = ("aictl", "aictl-student")


def _requirement(text: str) -> str:
    # Slow to import, and most sites list none.
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    complaint = f"{shown(text)} is not a requirement. Write it like jieba or pandas>=2.2, with no option, URL or path."
    if not (text.isprintable() and re.fullmatch(_NAME_AND_VERSIONS, text.partition(";")[0])):
        raise ValueError(complaint)
    try:
        requirement = Requirement(text)
        if requirement.marker:
            requirement.marker.evaluate()
    except (ValueError, KeyError):
        raise ValueError(complaint) from None
    if requirement.name.lower().endswith(_ARCHIVES):
        raise ValueError(f"{shown(text)} is a file. List packages by name, or give wheels to `aictl package add`.")
    if canonicalize_name(requirement.name) in _OUR_OWN:
        raise ValueError(f"{shown(text)} on a public index is not this project. Give its wheel to `aictl package add`.")
    return text.strip()


PipRequirement = Annotated[str, AfterValidator(_requirement)]
