"""The kinds of single value, each with its syntax. The reader gives text; these say what it means."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network, ip_address
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from aictl.site.yaml.document import Plain
from aictl.wording import shown, shown_user

_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*"
_LABEL_PART = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_LABEL_ADVICE = "at most 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
_NAME_ADVICE = "lower-case letters, digits and '-', starting and ending with a letter or digit"
VERSION_PATTERN = r"[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?"
WEB_ADDRESS_PATTERN = r"https?://[A-Za-z0-9][A-Za-z0-9._-]*(?::[0-9]{1,5})?(?:/[A-Za-z0-9._~%+:/-]*)?"


class Syntax:
    """An annotation for text that must match a pattern whole."""

    def __init__(self, pattern: str, what: str, advice: str, quote: Callable[[str], str] = shown) -> None:
        self.pattern = pattern
        self.quote = quote
        self.complaint = f"is not {what}. {advice}."

    def check(self, text: str) -> str:
        if not re.fullmatch(self.pattern, text):
            raise ValueError(f"{self.quote(text)} {self.complaint}")
        return text

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return AfterValidator(self.check).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), "pattern": f"^(?:{self.pattern})$"}


def _text_of(value: object, example: str) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"should be one value, such as {example}, not a list or mapping.")
    return str(value)


def whole_number(value: object) -> int:
    text = _text_of(value, "8")
    if not re.fullmatch("-?[0-9]{1,18}", text):
        raise ValueError(f"{shown(text)} is not a whole number. Write digits only.")
    return int(text)


def _decimal_number(value: object) -> float:
    text = _text_of(value, "2.5")
    if not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", text):
        raise ValueError(f"{shown(text)} is not a number. Write it like 2.5, with no unit.")
    return float(text)


def port(value: object) -> int:
    number = whole_number(value)
    if not 0 < number < 65536:
        raise ValueError(f"{number} is not a port. Use 1 to 65535.")
    return number


def address(value: object) -> IPv4Address:
    text = _text_of(value, "192.0.2.11")
    try:
        return IPv4Address(text)
    except ValueError:
        advice = "Write four numbers from 0 to 255, with no leading zeros or prefix, such as 192.0.2.11"
        raise ValueError(f"{shown(text)} is not an IPv4 address. {advice}.") from None


def network(value: object) -> IPv4Network:
    text = _text_of(value, "192.0.2.0/24")
    try:
        found = IPv4Network(text if "/" in text else "", strict=False)
    except ValueError:
        raise ValueError(f"{shown(text)} is not an IPv4 network. Write it like 192.0.2.0/24.") from None
    if str(found.network_address) != text.partition("/")[0]:
        raise ValueError(f"{shown(text)} is an address inside a network. Did you mean {found}?")
    return found


def mac_address(value: object) -> str:
    """Switches, BMCs and Windows each have their own way to write one."""
    text = _text_of(value, "02:00:00:00:00:01")
    if not re.fullmatch("[0-9a-f][02468ace][0-9a-f]{10}", digits := re.sub("[-:. ]", "", text.lower())):
        raise ValueError(f"{shown(text)} is not the MAC address of a port. Write it like 02:00:00:00:00:01.")
    return ":".join(re.findall("..", digits))


def version(value: object) -> str:
    return _text_of(value, "1.34.3").removeprefix("v")


def _is_ip_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    # An IPv6 zone may hold any text.
    return "%" not in text


def _resolver(text: str) -> str:
    if not _is_ip_address(text):
        raise ValueError(f"{shown(text)} is not an IP address. Give the DNS server's address, such as 192.0.2.53.")
    if ip_address(text).is_loopback:
        raise ValueError(f"pods cannot reach {text} on their host. Give the DNS server's own address.")
    return text


def _time_server(text: str) -> str:
    is_name = len(text) <= 253 and re.fullmatch(rf"(?![0-9.]+$){_DNS_NAME}\.?", text, re.IGNORECASE | re.ASCII)
    if not (is_name or _is_ip_address(text)):
        raise ValueError(f"{shown(text)} is not a host name or IP address. Give one server, with no options.")
    return text


def _not_reserved(name: str) -> str:
    if name in ("all", "localhost", "ungrouped"):
        raise ValueError(f"{shown(name)} has its own meaning to Ansible. Give the host another name.")
    return name


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if not isinstance(value, Plain):
        return value
    if value in ("true", "false"):
        return value == "true"
    if number := re.fullmatch(r"-?(?:0|[1-9][0-9]{0,18})(\.[0-9]+)?", value):
        return float(value) if number[1] else int(value)
    return str(value)


Whole = Annotated[int, Field(ge=0), BeforeValidator(whole_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(whole_number)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_decimal_number)]
Port = Annotated[int, BeforeValidator(port)]
Address = Annotated[IPv4Address, BeforeValidator(address)]
Mac = Annotated[str, BeforeValidator(mac_address)]
Cidr = Annotated[IPv4Network, BeforeValidator(network)]
Version = Annotated[str, BeforeValidator(version)]
Resolver = Annotated[str, AfterValidator(_resolver)]
TimeServer = Annotated[str, AfterValidator(_time_server)]
JsonFields = Annotated[dict[str, Any], BeforeValidator(_as_json)]

Name = Annotated[str, Syntax(_DNS_LABEL, "a valid name", f"Use at most 63 {_NAME_ADVICE}")]
Domain = Annotated[
    str, Syntax(rf"(?=.{{1,253}}$){_DNS_NAME}", "a DNS domain", "Write it in lower case, like cluster.local")
]
# Kubelet puts the name in a label, so a label's length is the limit.
HostName = Annotated[
    str,
    Syntax(rf"(?=.{{1,63}}$){_DNS_NAME}", "a valid Kubernetes node name", f"Use at most 63 {_NAME_ADVICE}"),
    AfterValidator(_not_reserved),
]
LabelKey = Annotated[
    str,
    Syntax(
        rf"(?:(?=[^/]{{1,253}}/){_DNS_NAME}/)?{_LABEL_PART}",
        "a valid Kubernetes key",
        f"After an optional prefix such as example.org/, use {_LABEL_ADVICE}",
    ),
]
LabelValue = Annotated[str, Syntax(f"(?:{_LABEL_PART})?", "a valid Kubernetes label value", f"Use {_LABEL_ADVICE}")]
Word = Annotated[str, Syntax(_LABEL_PART, "a valid name", f"Use {_LABEL_ADVICE}")]
PATH_SYNTAX = Syntax(
    r"[^\x00-\x1f\x7f-][^\x00-\x1f\x7f]{0,1023}", "a path", "Write it on one line, with no leading '-'"
)
FilePath = Annotated[str, PATH_SYNTAX]
UserName = Annotated[
    str,
    Syntax(
        r"[A-Za-z0-9_][A-Za-z0-9._@-]{0,63}", "a user name", "Use letters, digits, '.', '_', '@' and '-'", shown_user
    ),
]
HostFolder = Annotated[str, Syntax(r"/[^\x00-\x1f]+", "a folder on the hosts", "Give a whole path, from /")]
SystemDisk = Annotated[
    str,
    Syntax(
        r"/dev/disk/by-(?:id|path)/[A-Za-z0-9._:+-]+|[A-Za-z0-9][A-Za-z0-9._:+-]*",
        "the name of a disk that stays the same",
        "Give its serial number, its WWN, or its link in /dev/disk/by-path or by-id",
    ),
]
WebAddress = Annotated[
    str,
    Syntax(WEB_ADDRESS_PATTERN, "a web address", "Start with http:// or https://, and leave out spaces and passwords"),
]
Role = Literal["control", "compute", "login", "storage"]
ImageReference = Annotated[
    str, Syntax(r"[a-z0-9][a-z0-9._:-]*/[a-z0-9._/-]+:\w[\w.-]*", "an image", "Write it as registry/name:tag")
]
