"""The frames by which a simulated switch names itself on a cable."""

import socket
from contextlib import suppress

_HEADER = bytes.fromhex("0180c200000e 020100000002 88cc")
_CHASSIS, _PORT, _LIFE, _NAME, _ADDRESS = 1, 2, 3, 5, 8


def _field(kind: int, value: bytes) -> bytes:
    return (kind << 9 | len(value)).to_bytes(2, "big") + value


def announce(interface: str, name: str, address: str, port: str, life: int) -> None:
    packed = socket.inet_aton(address)
    fields = {
        _CHASSIS: b"\x04\x02\x02" + packed,
        _PORT: b"\x05" + port.encode(),
        _LIFE: life.to_bytes(2, "big"),
        _NAME: name.encode(),
        _ADDRESS: b"\x05\x01" + packed + b"\x02\0\0\0\x01\0",
        0: b"",
    }
    with suppress(OSError), socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:  # Its host may be off.
        wire.bind((interface, 0))
        wire.send(_HEADER + b"".join(_field(*field) for field in fields.items()))
