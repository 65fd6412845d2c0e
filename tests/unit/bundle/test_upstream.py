import socket

import pytest

from aictl.bundle.upstream import Upstream, cause_of


def test_a_server_that_cannot_be_reached_is_an_oserror_with_its_cause():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="refused") as caught:
            Upstream().read(f"http://127.0.0.1:{closed.getsockname()[1]}/file")
    assert cause_of(caught.value).endswith("Connection refused")
