"""A class roster: what people call its columns, and how its cells are read."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from aictl.errors import BadInput, InvalidFiles
from aictl.sheets.table import Column, Table
from aictl.sheets.words import cleaned, folded
from aictl.sheets.write import write_sheet
from aictl.site.wording import shown, unknown
from aictl.teaching.names import ROLES, checked
from aictl.teaching.passwords import checked_password

COLUMNS = {
    "name": Column(
        "user(name|id)?|login|account|用户名?|账号|账户", "student(id|no|number)|id|[学學][号號]|工号|学工号|学生编号"
    ),
    "full_name": Column("(full|real|student)name|(学生)?姓名", "name|名字"),
    "tenant": Column("tenant|租户", "class|course|group|班[级級]|课程|课题组"),
    "role": Column("role|角色", "身份|类型"),
    "email": Column("e?mail(address)?|(电子)?邮[箱件](地址)?"),
    "keys": Column("(ssh)?(public|pub)?keys?|(ssh)?公钥"),
    "password": Column("(initial|初始)?(password|密码)"),
}
_ROLES = {
    "viewer": "viewer|guest|auditor|访客|旁听",
    "member": "member|student|user|[学學]生|成员|用户",
    "admin": "admin|teacher|lecturer|ta|assistant|教[师師]|老[师師]|助教|管理员",
}


def role(text: str) -> str:
    for name, words in _ROLES.items():
        if re.fullmatch(words, folded(text)):
            return name
    raise BadInput(unknown("role", text, ROLES))


def ssh_keys(text: str) -> list[str]:
    """Without their comments and options."""
    if "PRIVATE KEY" in text:
        raise BadInput("that is a private key. Give the public one, from the file that ends in .pub.")
    keys = re.findall(r"((?:ssh|ecdsa|sk)-[a-z0-9@.-]+)\s+([A-Za-z0-9+/]+=*)", text)
    for kind, body in keys or [("", "")]:
        blob, parts = base64.b64decode(body + "===") if len(body.rstrip("=")) % 4 != 1 else b"", []
        while len(blob) >= 4 + (length := int.from_bytes(blob[:4])):
            parts.append(blob[4 : 4 + length])
            blob = blob[4 + length :]
        if blob or len(parts) < 2 or parts[0] != kind.encode():
            raise BadInput("that is not a whole SSH public key. Give the line that begins like ssh-ed25519 AAAA.")
    return list(dict.fromkeys(" ".join(key) for key in keys))


def _user_name(text: str) -> str:
    if re.fullmatch(r"[0-9](\.[0-9]+)?e\+[0-9]+", text := cleaned(text).lower()):
        raise BadInput(f"the spreadsheet has rounded this number to {text}. Format the column as text, and retype it.")
    return checked("user", re.sub(r"^'|(?<=[0-9])\.0$", "", text))


_READERS: dict[str, Callable[[str], Any]] = {
    "name": _user_name,
    "full_name": cleaned,
    "tenant": lambda text: checked("tenant", cleaned(text).lower()),
    "role": role,
    "email": cleaned,
    "keys": ssh_keys,
    "password": checked_password,
}


def read_roster(table: Table, tenant: str | None) -> list[dict[str, Any]]:
    """With `tenant`, the roster's own classes are left aside. An empty cell states nothing."""
    for key in {"name", *([] if tenant else ["tenant"])} - table.columns.keys():
        advice = "Add --tenant." if key == "tenant" else "Head one with Username or 学号, or use --column."
        raise InvalidFiles([table.finding(table.header_row, None, f"no column gives the {key}. {advice}")])
    people, errors, first_rows = [], [], dict[str, int]()
    for number in table.rows:
        person: dict[str, Any] = {"tenant": tenant} if tenant else {}
        for key in [key for key in table.columns if key not in person]:
            try:
                if cleaned(text := table.cell(number, key)):
                    person[key] = _READERS[key](text)
                elif key in ("name", "tenant"):
                    raise BadInput("it is empty. Fill it in, or delete the row.")
            except BadInput as error:
                errors.append(table.finding(number, table.columns[key], str(error)))
        if "name" in person and (first := first_rows.setdefault(person["name"], number)) != number:
            message = f"{shown(person['name'])} is in row {first} too. Keep one of them."
            errors.append(table.finding(number, table.columns["name"], message))
        people.append(person)
    if errors or not people:
        raise InvalidFiles(errors or [table.finding(table.header_row, None, "nobody is listed under the header.")])
    return people


def write_passwords(
    file: Path | None, roster: Path, people: Sequence[Mapping[str, Any]], made: Mapping[str, str]
) -> Path:
    """Never over an earlier import's, which may not have been handed out yet."""
    beside = (roster.with_name(f"{roster.stem}-passwords{f'-{number}' * (number > 1)}.csv") for number in count(1))
    file = next(path for path in chain([file] if file else [], beside) if not path.exists())
    rows = [[p["name"], p.get("full_name", ""), p["tenant"], made[p["name"]]] for p in people if p["name"] in made]
    write_sheet(file, [["Username", "Full name", "Tenant", "Password"], *rows], mode=0o600)
    return file
