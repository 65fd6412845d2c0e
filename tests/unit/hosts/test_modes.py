"""A changed mode is drift like any other: named by a plan, and repaired by a real run."""

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.common import component
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import mode_of
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import deployment

KEEPERS = {
    0o644: lambda changes, path: component.converge_text(changes, path, "text"),
    0o400: lambda changes, path: component.converge_text(changes, path, "text", 0o400, secret=True),
    0o600: lambda changes, path: deployment._ensure_secret(changes, path, "text", None),
    0o700: deployment._ensure_folder,
}


@pytest.mark.parametrize("mode", KEEPERS, ids=oct)
def test_a_changed_mode_is_named_and_repaired(tmp_path, mode):
    keep, path = KEEPERS[mode], tmp_path / "own"
    keep(Changes(), path)
    assert mode_of(path) == mode
    path.chmod(0o777)
    for check_mode, afterwards in ((True, 0o777), (False, mode)):
        keep(changes := Changes(check_mode), path)
        assert (changes.by_host, mode_of(path)) == ({"": [f"set the mode of {path} to {mode:04o}"]}, afterwards)
    keep(changes := Changes(), path)
    assert not changes.by_host


def test_a_file_of_the_hosts_own_keeps_its_mode(tmp_path):
    (fstab := tmp_path / "fstab").touch(0o600)
    for _ in range(2):
        component.converge_text(Changes(), fstab, "text", mode=None)
        assert (fstab.read_text(), mode_of(fstab)) == ("text", 0o600)
