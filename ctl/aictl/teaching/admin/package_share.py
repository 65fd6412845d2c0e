"""Reads and changes the wheels on the share, through a control host. Each request is one SSH command."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from aictl.cluster.access import first_control_plane, ssh_failure
from aictl.engine import host_code, ssh, upload
from aictl.errors import AictlError, Refused
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, SYSTEM
from ansible_collections.aictl.cluster.plugins.module_utils.storage import added_packages

_TIMEOUT_S = 3600
_MARK = "#aictl upload"
_PROGRAM = f"import sys; sys.path.insert(0, '.'); from {added_packages.__name__} import main; main()"
# The loop passes over the password, which sudo leaves unread where it needs none.
_SCRIPT = f"""{upload.RECEIVE}
while read -r line && [ "$line" != '{_MARK}' ]; do :; done
folder=$(mktemp -d /var/tmp/aictl-packages.XXXXXXXX) || exit
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT PIPE TERM
python={INSTALLED}; [ -x "$python" ] || python={SYSTEM}
cd "$folder" && receive && "$python" -I -S -B -c "{_PROGRAM}"
"""


class StoredWheel(TypedDict):
    file: str
    source: Literal["site", "added"]
    bytes: int


class ShareAnswer(TypedDict):
    # As they were before the request.
    wheels: list[StoredWheel]
    # The file names of those to add that were not there, or had other content.
    lacking: list[str]
    changes: list[str]


class Upload(NamedTuple):
    path: Path
    digest: str


class PackageShare:
    def __init__(self, site: Site) -> None:
        if not site.platform.root:
            raise Refused("packages are kept on shared storage. Run `aictl storage add` first.", "no_shared_storage")
        self.site, self.root = site, site.platform.root
        self.host = first_control_plane(site).host

    def _send(self, files: Mapping[str, Path], count: Callable[[int], None]) -> subprocess.CompletedProcess[str]:
        def stream() -> Iterator[bytes]:
            yield f"{ssh.password_line(self.site.secrets)}{_MARK}\n".encode()
            for chunk in upload.of_files(files):
                count(len(chunk))
                yield chunk

        try:
            return upload.send(ssh.root_command(self.site, self.host, "sh", "-c", _SCRIPT), stream(), _TIMEOUT_S)
        except subprocess.TimeoutExpired:
            message = "{host}: the share has not answered in {seconds} s. Run `aictl status`."
            raise AictlError(message, "timeout", host=self.host, seconds=_TIMEOUT_S) from None

    def _answer_in(self, done: subprocess.CompletedProcess[str]) -> ShareAnswer:
        if done.returncode == ssh.SSH_FAILED:
            raise ssh_failure(self.host, done.stderr)
        if done.returncode:
            message = "{host}: {output}. Check the free space in /var/tmp there, and run this again."
            raise AictlError(message, "command_failed", host=self.host, output=done.stderr.strip()[-400:])
        found = json.loads(done.stdout.rpartition(added_packages.ANSWER)[2].partition("\n")[0])
        if "cause" in found:
            kind, code = (Refused, "share_not_mounted") if found["refused"] else (AictlError, "command_failed")
            raise kind("{host}: {cause}. {advice}", code, host=self.host, cause=found["cause"], advice=found["advice"])
        return ShareAnswer(wheels=found["wheels"], lacking=found["lacking"], changes=found["changes"])

    def ask(
        self,
        add: Sequence[Upload] = (),
        remove: Sequence[str] = (),
        dry_run: bool = True,
        count: Callable[[int], None] = lambda _: None,
    ) -> ShareAnswer:
        """`remove` has file names. A dry run uploads no wheel."""
        digests = {own.path.name: own.digest for own in add}
        request = added_packages.Request(share=self.root, add=digests, remove=list(remove), dry_run=dry_run)
        files = host_code.files_of(added_packages.main)
        if not dry_run:
            files |= {own.digest: own.path for own in add}
        with tempfile.TemporaryDirectory(prefix="aictl-packages-") as folder:
            files[added_packages.REQUEST] = Path(folder, added_packages.REQUEST)
            files[added_packages.REQUEST].write_text(json.dumps(request), encoding="utf-8")
            return self._answer_in(self._send(files, count))
