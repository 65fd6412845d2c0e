"""The columns of a roster: what people call them, and how their cells are read."""

import base64
import re
from collections.abc import Callable
from typing import Any

from aictl.errors import BadInput
from aictl.sheets.words import cleaned, folded
from aictl.teaching.names import ROLES, checked
from aictl.teaching.passwords import checked_password
from aictl.wording import unknown

COLUMNS = {
    "name": (
        "username|login(name)?|account|用户名?|登录名|账号|账户",
        "userid",
        "student(id|no|number)|学号|工号|学工号|学生编号|学生学号|学籍号|(教?职工|教工)号",
        # Canvas's. Its logins are often mail addresses.
        "sisuserid|(student)?sisid",
        "(sis)?loginid",
        # Moodle's.
        "idnumber|id号码?",
        "id",
    ),
    "full_name": ("(full|real|student)name|(学生|真实)?姓名", "name|名字", "student|学生"),
    "given_name": ("(first|given)name|名",),
    "family_name": ("(last|family|sur)name|姓氏?",),
    "tenant": (
        "tenant|租户",
        "class(name)?|(所在|专业)?班级(名称)?",
        "(行政|自然)班级?(名称)?|班[别号]",
        "教学班级?(名称)?|sections?|sectionname",
        # Moodle numbers the courses, groups and roles of a user.
        "course1?|课程",
        "group[s1]?|课题组|小组",
    ),
    "role": ("role[s1]?|角色", "身份|类型", "(身份|人员|用户)类[型别]"),
    "email": ("e?mail(address|地址)?|(电子)?邮[箱件](地址)?",),
    "keys": ("(ssh)?(public|pub)?keys?|(ssh)?公钥",),
    "password": ("(initial|初始)?(password|密码)",),
}
_ROLES = {
    "viewer": "viewer|guest|auditor|observer|访客|旁听生?",
    "member": (
        "member|student|user|学生|学员|成员|用户|[本专]科生?|(研究|留学)生|[硕博]士(研究)?生?"
        "|副?班长|..委员|团支书|课代表"
    ),
    "admin": (
        "admin|(non)?(editing)?teacher|lecturer|instructor|professor|tutor|ta|(teaching)?assistant"
        "|(任课|授课|指导|主讲|协同)?[教老]师|助教|管理员|副?班主任|辅导员|导师|讲师|副?教授"
    ),
}


def role_of_word(text: str) -> str | None:
    word = folded(text).removesuffix("enrollment")  # Canvas's StudentEnrollment.
    return next((name for name, words in _ROLES.items() if re.fullmatch(words, word)), None)


def role(text: str) -> str:
    if not (found := role_of_word(text)):
        raise BadInput(
            "{problem} If the column holds no roles, add --column 'HEADER=ignore'.",
            "unknown_role",
            problem=unknown("role", text, ROLES),
        )
    return found


def ssh_keys(text: str) -> list[str]:
    """Without their comments and options."""
    if "PRIVATE KEY" in text:
        raise BadInput(
            "that is a private key. Give the public one, from the file that ends in .pub.", "invalid_ssh_key"
        )
    keys = re.findall(r"((?:ssh|ecdsa|sk)-[a-z0-9@.-]+)\s+([A-Za-z0-9+/]+=*)", text)
    for kind, body in keys or [("", "")]:
        blob, parts = base64.b64decode(body + "===") if len(body.rstrip("=")) % 4 != 1 else b"", []
        while len(blob) >= 4 + (length := int.from_bytes(blob[:4])):
            parts.append(blob[4 : 4 + length])
            blob = blob[4 + length :]
        if blob or len(parts) < 2 or parts[0] != kind.encode():
            raise BadInput(
                "that is not a whole SSH public key. Give the line that begins like ssh-ed25519 AAAA.",
                "invalid_ssh_key",
            )
    return list(dict.fromkeys(" ".join(key) for key in keys))


def typed_name(text: str) -> str:
    """Without what a spreadsheet has added."""
    return re.sub(r"^'|(?<=[0-9])\.0+$", "", cleaned(text).lower())


def user_name(text: str) -> str:
    if cleaned(text) in ("NaN", "NULL"):
        raise BadInput(
            "{text} is what an export writes for an empty cell. Fill it in, or delete the row.",
            "empty_cell",
            text=cleaned(text),
        )
    name = typed_name(text)
    if re.fullmatch(r"[0-9]([.,][0-9]+)?e\+[0-9]+", name):
        raise BadInput(
            "the spreadsheet has rounded this number to {number}. Format the column as text, and retype it.",
            "rounded_number",
            number=name,
        )
    # Other systems' logins, such as ann.example@example.edu.
    login = re.fullmatch(r"([a-z0-9]+(?:[._-][a-z0-9]+)*)(@[a-z0-9.-]+)?", name)
    if login and re.search("[a-z]", name):
        name = re.sub("[._]", "-", login[1])
    return checked("user", name)


def full_name(given: str, family: str) -> str:
    """Chinese names have the family's first, and no space."""
    if re.fullmatch("[\u3400-\u9fff]+", family + given):
        return family + given
    return f"{given} {family}".strip()


READERS: dict[str, Callable[[str], Any]] = {
    "name": user_name,
    "full_name": cleaned,
    "given_name": cleaned,
    "family_name": cleaned,
    "tenant": cleaned,
    "role": role,
    "email": cleaned,
    "keys": ssh_keys,
    "password": checked_password,
}
