"""The tunnel, with this machine's shell in the place of ssh. tests/lab/test_hardened_host.py has a real sshd."""

import random
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from aictl.engine.tunnel import tunnel_to
from aictl.errors import AictlError


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        if self.rfile.read(1) == b"e":
            self.wfile.write(self.rfile.read()[::-1])
            return
        try:
            while True:
                self.wfile.write(bytes(1 << 20))
        except OSError:
            self.server.flood_ended.set()


@pytest.fixture
def server(serving):
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.flood_ended, server.daemon_threads = threading.Event(), True
    server.socket.listen(64)
    with serving(server):
        yield server


@pytest.fixture
def port(campus, ssh_is, server):
    ssh_is()
    with tunnel_to(campus, "gpu01", *server.server_address) as port:
        yield port


def connect(port):
    return socket.create_connection(("127.0.0.1", port), 60)


def reversed_by_server(port, data):
    with connect(port) as connection, connection.makefile("rb") as answer:
        connection.sendall(b"e" + data)
        connection.shutdown(socket.SHUT_WR)
        return answer.read()


def test_many_connections_at_once_keep_their_own_bytes(port):
    seeded = random.Random(1)
    sent = [seeded.randbytes(size) for size in [0, 20_000_000, *seeded.sample(range(300_000), 30)]]
    with ThreadPoolExecutor(len(sent)) as pool:
        assert list(pool.map(lambda data: reversed_by_server(port, data) == data[::-1], sent)) == [True] * len(sent)


def test_a_reader_that_pauses_holds_up_no_other_and_its_end_reaches_the_server(port, server):
    with connect(port) as paused:
        paused.sendall(b"f")
        assert paused.recv(1) == b"\0"
        for _ in range(20):
            assert reversed_by_server(port, b"abc") == b"cba"
        assert not server.flood_ended.is_set()
    assert server.flood_ended.wait(60)


def test_connections_end_with_the_tunnel(campus, ssh_is, server):
    ssh_is()
    with tunnel_to(campus, "gpu01", *server.server_address) as port:
        connection = connect(port)
        connection.sendall(b"f")
        assert connection.recv(1) == b"\0"
    with connection:
        assert server.flood_ended.wait(60)
        while connection.recv(1 << 20):
            pass


def test_a_target_that_refuses_ends_the_connection(campus, ssh_is):
    ssh_is()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with tunnel_to(campus, "gpu01", *closed.getsockname()) as port, connect(port) as connection:
            assert connection.recv(1) == b""


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo 'Permission denied' >&2; exit 255", "gpu01: SSH refused the login"),
        ("echo 'python3: not found' >&2; exit 127", "python3: not found.*aictl bootstrap gpu01"),
    ],
)
def test_a_failure_names_its_cause(campus, ssh_is, script, said):
    ssh_is(script)
    with pytest.raises(AictlError, match=said), tunnel_to(campus, "gpu01", "127.0.0.1", 9):
        pytest.fail("it opened")
