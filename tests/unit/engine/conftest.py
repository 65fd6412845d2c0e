import os

import pytest

AS_SSH = 'for line; do :; done; printf "a login script prints this"; exec sh -c "$line"'


@pytest.fixture
def ssh_is(tmp_path, monkeypatch):
    """Puts a script in the place of ssh. By default that runs the command on this machine."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def write(script=AS_SSH, first=""):
        (tmp_path / "ssh").write_text(f"#!/bin/sh\n{first}\n{script}\n")
        (tmp_path / "ssh").chmod(0o755)

    return write
