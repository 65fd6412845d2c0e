"""Runs port_scan.py somewhere else. `run` turns a command into one that runs there."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

_SOURCE = Path(__file__).with_name("port_scan.py").read_text()


def _command(verb, options):
    return ["python3", "-I", "-c", _SOURCE, verb, json.dumps(options)]


def scan(run, addresses, ports, **options):
    """A set of (address, protocol, port). A port is a number, or the first and last of a range."""
    ranges = [[port, port] if isinstance(port, int) else port for port in ports]
    command = run(_command("scan", {"addresses": list(addresses), "ports": ranges} | options))
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return set(map(tuple, json.loads(done.stdout)))


@contextmanager
def listening(run, addresses, ports, **options):
    """With TCP and UDP."""
    command = run(_command("listen", {"addresses": list(addresses), "ports": ports} | options))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield
