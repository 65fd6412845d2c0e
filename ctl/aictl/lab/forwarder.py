"""Leads connections from the loopback into a lab. Usage: python -m aictl.lab.forwarder LAB

It listens on the machine's loopback and on the namespace's own, and it dials only inside the namespace.
"""

import asyncio
import ctypes
import os
import resource
import socket
import sys
from contextlib import suppress
from functools import partial

from aictl.lab import forwards
from aictl.lab.network import namespace_path
from aictl.lab.state import Lab
from aictl.site.web import PAGE_PORTS

Endpoint = tuple[str, int]
Listeners = list[tuple[socket.socket, list[Endpoint]]]
_CLONE_NEWNET = 0x40000000
_CONNECT_S = 2
_SPARE_FILES = 2000


def _endpoint(text: str) -> Endpoint:
    address, _, port = text.partition(":")
    return address, int(port)


def _listen(lab: Lab) -> Listeners:
    table, found = forwards.read(lab), []
    for inner, local in table.items():
        if ":" in inner:
            try:
                found.append((socket.create_server(_endpoint(local)), [_endpoint(inner)]))
            except OSError as error:
                sys.exit(f"{local}: {os.strerror(error.errno or 0)}. End what listens there, and run `aictl lab up`.")
    hosts, own = [inner for inner in table if ":" not in inner], forwards.own_address(lab)
    # Where a process may have few open files, only the first users' pages are served.
    room = (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_FILES) // 2
    for port in PAGE_PORTS[: max(room, 0)]:
        # Another program's port costs one user's page, and not the whole lab.
        with suppress(OSError):
            found.append((socket.create_server((own, port)), [(host, port) for host in hosts]))
    return found


def _enter(lab: Lab) -> None:
    with namespace_path(lab).open("rb") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
            sys.exit(f"{lab.namespace}: {os.strerror(ctypes.get_errno())}. Run `aictl lab up`.")


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
        sink.write_eof()
    except OSError:
        sink.close()


async def _relay(targets: list[Endpoint], reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """To the first that answers."""
    for target in targets:
        try:
            far_reader, far_writer = await asyncio.wait_for(asyncio.open_connection(*target), _CONNECT_S)
        except OSError:
            continue
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        far_writer.close()
        break
    writer.close()


async def _serve(lab: Lab, listeners: Listeners) -> None:
    for listener, targets in listeners:
        await asyncio.start_server(partial(_relay, targets), sock=listener)
    print("up", flush=True)
    while lab.folder.exists():
        await asyncio.sleep(2)


def main(lab_id: str) -> None:
    lab = Lab.read(lab_id)
    assert lab
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    outside = _listen(lab)
    _enter(lab)
    asyncio.run(_serve(lab, outside + _listen(lab)))


if __name__ == "__main__":
    main(*sys.argv[1:])
