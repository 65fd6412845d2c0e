"""The columns of a host list: what people call them, and how their cells are read."""

import re
from collections.abc import Callable
from typing import Any

from aictl.sheets.table import Column
from aictl.sheets.words import cleaned, folded
from aictl.site import values
from aictl.site.wording import shown

_IP = "(ip(v4)?(addr|address|地址)?|addr|address|地址)"
_HOST = "(host|node|server|machine|computer|主机|节点|服务器|机器|计算机)"
_BMC = "(i?bmc|ipmi|idrac|ilo|redfish|oob|outofband|带外|远程管理)(management|mgmt|管理)?(网络?|口)?"
_OS = "(ssh|os|login|root|admin|system|host|操作系统|作业系统|系统|登录|登入|主机|初始)"
_USER = "(user(name)?|account|login|用户名?|用户名称|账号|账户)"
_PASSWORD = "(password|passwd|pass|pwd|密码)"

# It is the BMC's in some lists, and the host's own in others.
MANAGEMENT = "management"
COLUMNS = {
    "name": Column(f"{_HOST}(name|名称?)", f"name|{_HOST}|device(name)?|名称|名字|设备名称?"),
    "address": Column(
        f"(service|business|inband|ssh|os|业务|服务|带内|系统|操作系统|{_HOST})(network|网络?|口|平面)?{_IP}",
        f"(内网)?{_IP}",
    ),
    "bmc": Column(f"{_BMC}{_IP}?"),
    "profile": Column(
        "(hardware|hw)?profile|硬件配置|配置模板|模板", f"({_HOST}|hardware|设备|硬件)?(model|型号)|机型"
    ),
    "roles": Column(f"({_HOST}|cluster|集群)?(roles?|角色)", "用途|节点类型"),
    "mac": Column("(pxe|install|安装)mac(addr|address|地址)?", "(业务|业务口|网卡)?mac(addr|address|地址)?"),
    "system_disk": Column("(system|os|boot|系统|启动)(disk|盘)(serial(number)?|sn|序列号|序号)", "systemdisk"),
    "first_user": Column(f"firstuser|{_OS}{_USER}", _USER),
    "password": Column(f"{_OS}{_PASSWORD}", _PASSWORD),
    "bmc_user": Column(f"{_BMC}{_USER}"),
    "bmc_password": Column(f"{_BMC}{_PASSWORD}"),
    "description": Column("description|描述", "notes?|remarks?|comments?|备注|说明"),
    MANAGEMENT: Column(f"(management|mgmt|管理)(网络?|口)?{_IP}"),
}
SECRETS = ("password", "bmc_password")
HEADERS = {
    "name": ("Name", "主机名"),
    "address": ("Address", "业务IP"),
    "bmc": ("BMC", "带外IP"),
    "profile": ("Profile", "型号"),
    "roles": ("Roles", "角色"),
    "mac": ("MAC", "MAC地址"),
    "system_disk": ("System disk serial", "系统盘序列号"),
    "first_user": ("SSH user", "系统用户名"),
    "password": ("SSH password", "系统密码"),
    "bmc_user": ("BMC user", "带外用户名"),
    "bmc_password": ("BMC password", "带外密码"),
    "description": ("Description", "备注"),
}
_ROLES = {
    "control": "control(plane|ler)?|master|management|控制|管理|主控|主",
    "compute": "compute|computing|worker|gpu|npu|计算|运算|工作|训练|推理",
    "login": "login|登录|登陆|登入",
    "storage": "storage|存储|储存",
}
_NOTHING = re.compile(r"|-+|/|n/a|none|无|無", re.IGNORECASE)


def is_blank(text: str) -> bool:
    return bool(_NOTHING.fullmatch(cleaned(text)))


def read_address(text: str) -> str:
    """With no prefix length or netmask."""
    found = re.fullmatch(r"(?:https?://)?([0-9.]+) ?(?:/ ?(?:[12]?[0-9]|3[0-2]|255[0-9.]+)?)?", text.replace("。", "."))
    return str(values.address(found[1] if found else text))


def _roles(text: str) -> list[str]:
    found = set()
    for word in re.split(r"[\s,;/+&|、，；和兼及]+|\band\b", re.sub("(?i)control plane", "control", text)):
        if word := re.sub("(nodes?|节点)$", "", folded(word)):
            if not (role := next((role for role, words in _ROLES.items() if re.fullmatch(words, word)), None)):
                raise ValueError(f"{shown(text)} is not a list of roles. Use {', '.join(_ROLES)}.")
            found.add(role)
    return [role for role in _ROLES if role in found]


READERS: dict[str, Callable[[str], Any]] = {
    "name": str.lower,
    "address": read_address,
    "bmc": read_address,
    "profile": str,
    "roles": _roles,
    "mac": values.mac_address,
    "system_disk": str,
    "first_user": str,
    "bmc_user": str,
    "description": str,
}
