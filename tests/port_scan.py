"""Scans for open ports, or holds some open. It runs on lab hosts too, so it needs only the standard library.

Usage: port_scan.py scan '{"addresses": [...], "ports": [[FIRST, LAST], ...], "uid": N, "source": ADDRESS}'
       port_scan.py listen '{"addresses": [...], "ports": [N, ...], "uid": N}'
"""

import contextlib
import errno
import json
import os
import resource
import select
import socket
import struct
import sys
import time

PATIENCE_S = 2
AT_ONCE = 3000
# UDP shows only what answers. These are an NTP client's question, and an empty call to rpcbind.
QUESTIONS = [b"\x23" + bytes(47), struct.pack("!10I", 1, 0, 2, 100000, 2, 0, 0, 0, 0, 0)]


def _socket(address, kind, source=None):
    made = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind | socket.SOCK_NONBLOCK)
    if source:
        made.bind((source, 0))
    return made


def _place(address, port):
    name, _, interface = address.partition("%")
    return (name, port, 0, socket.if_nametoindex(interface)) if interface else (name, port)


def _knock(protocol, address, port, source):
    """The socket, or None if it was refused at once."""
    probe = _socket(address, socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM, source)
    is_waiting = probe.connect_ex(_place(address, port)) in (0, errno.EINPROGRESS)
    if protocol == "udp":
        try:
            for question in QUESTIONS:
                probe.send(question)
        except OSError:
            is_waiting = False
    if is_waiting:
        return probe
    probe.close()
    return None


def _answering(protocol, targets, source, patience):
    waiting, poller = {}, select.poll()
    for address, port in targets:
        if probe := _knock(protocol, address, port, source):
            waiting[probe.fileno()] = probe, address, port
            poller.register(probe, select.POLLOUT if protocol == "tcp" else select.POLLIN)
    deadline = time.monotonic() + patience
    while waiting and (events := poller.poll(max(0, deadline - time.monotonic()) * 1000)):
        for number, _ in events:
            probe, address, port = waiting.pop(number)
            poller.unregister(number)
            # The kernel may pick the very port that is asked for, and connect the socket to itself.
            if not probe.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) and probe.getsockname() != (address, port):
                yield [address, protocol, port]
            probe.close()
    for probe, _, _ in waiting.values():
        probe.close()


def scan(addresses, ports, source=None, protocols=("tcp", "udp"), patience=PATIENCE_S):
    targets = [(address, port) for first, last in ports for port in range(first, last + 1) for address in addresses]
    found = []
    for protocol in protocols:
        for start in range(0, len(targets), AT_ONCE):
            found += _answering(protocol, targets[start : start + AT_ONCE], source, patience)
    print(json.dumps(found))


def listen(addresses, ports):
    """Until its input ends."""
    servers = []
    for address in addresses:
        for port in ports:
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                servers.append(server := _socket(address, kind))
                server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                server.bind(_place(address, port))
                if kind == socket.SOCK_STREAM:
                    server.listen()
    print("ready", flush=True)
    while sys.stdin not in (ready := select.select([sys.stdin, *servers], [], [])[0]):
        for server in ready:
            with contextlib.suppress(OSError):
                if server.type == socket.SOCK_STREAM:
                    server.accept()[0].close()
                else:
                    server.sendto(*server.recvfrom(512))


if __name__ == "__main__":
    options = json.loads(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    os.setuid(options.pop("uid", 0))
    {"scan": scan, "listen": listen}[sys.argv[1]](**options)
