import gzip
import socket
import ssl
from http.server import ThreadingHTTPServer

import pytest

from aictl.bundle.upstream import Upstream
from certificates import write_certificate
from unit.bundle.replay import Replay


def test_a_server_that_cannot_be_reached_is_an_oserror_with_its_cause():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="refused") as caught:
            Upstream().read(f"http://127.0.0.1:{closed.getsockname()[1]}/file")
    assert str(caught.value).endswith("Connection refused")


def test_a_body_that_is_marked_as_compressed_stays_so(serving):
    packed = gzip.compress(b"a tar file")

    class Handler(Replay):
        def do_GET(self):
            self.answer(200, packed, **{"Content-Encoding": "gzip"})

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as address:
        assert Upstream().read(f"http://{address}/file.tar.gz") == packed


def test_a_mirror_is_trusted_once_this_machine_has_its_ca(serving, tmp_path, monkeypatch):
    class Handler(Replay):
        def do_GET(self):
            self.answer(200, b"content")

    write_certificate(tmp_path, "127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "chain.pem", tmp_path / "key.pem")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with serving(server) as address:
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            Upstream().read(f"https://{address}/file")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert Upstream().read(f"https://{address}/file") == b"content"


@pytest.mark.parametrize("scheme", ["ftp", "socks4"])
def test_a_proxy_that_cannot_be_used_is_not_quoted(scheme, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    with pytest.raises(OSError, match=r"^the proxy is not an http:// or https:// address$"):
        Upstream(proxy=f"{scheme}://ann:hunter2@127.0.0.1:9").read("http://127.0.0.1:9/file")
