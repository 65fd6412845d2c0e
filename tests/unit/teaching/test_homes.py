"""The move of the first release's homes, by the real script on a real folder, and the mounts that follow it."""

import os
import subprocess

import pytest

from aictl.teaching.admin import folders
from aictl.teaching.records import Tenant
from aictl.teaching.user.pods import Person, add_folders, container, pod_template
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import homes


class Share:
    def __init__(self, root):
        self.root, self.old, self.new = root, root / "tenants/a.1/home/ann.7", root / "tenants/homes/ann.7"
        self.old.mkdir(parents=True)
        self.new.parent.mkdir()
        (self.old / "thesis").write_text("第一章")

    def keep(self, link=None, dry_run=0, before=""):
        call = f'{before}\nroot=$2; require_movable "$3"; home "$3" {os.getuid()} {os.getgid()} ""'
        command = ["sh", "-es", str(dry_run), self.root, link or self.old]
        return subprocess.run(command, input=folders._FUNCTIONS.read_text() + call, capture_output=True, text=True)

    def is_moved(self):
        return self.old.is_symlink() and (self.old / "thesis").samefile(self.new / "thesis")


@pytest.fixture
def share(tmp_path):
    return Share(tmp_path / "class data")


def test_a_home_moves_under_an_open_file_and_its_old_path_still_leads_there(share):
    assert (share.keep(dry_run=1).stdout.split()[0], share.new.exists()) == ("move", False)
    with (share.old / "thesis").open("a") as running:
        assert share.keep().returncode == 0
        running.write("。")
    assert (share.is_moved(), (share.new / "thesis").read_text(), share.keep().stdout) == (True, "第一章。", "")
    (second := share.root / "tenants/b.2/home").mkdir(parents=True)
    share.keep(second / "ann.7")
    assert (second / "ann.7").samefile(share.new)


@pytest.mark.parametrize("kubelet_was_quicker", [False, True])
def test_a_move_that_was_cut_short_is_finished(share, kubelet_was_quicker):
    share.old.rename(share.new)
    if kubelet_was_quicker:
        share.old.mkdir()
    assert (share.keep().returncode, share.is_moved()) == (0, True)


def test_two_homes_with_files_are_both_left_alone(share):
    (share.new / "notes").mkdir(parents=True)
    assert "both" in share.keep().stderr
    assert ((share.old / "thesis").exists(), (share.new / "notes").exists()) == (True, True)


def test_a_home_that_could_only_be_copied_stays_where_it_is(share):
    done = share.keep(before='mv() { cp -a "$2" "$3" && rm -r "$2"; }')
    assert ("on another volume" in done.stderr, (share.old / "thesis").exists()) == (True, True)
    assert list(share.new.parent.iterdir()) == []


def pod():
    person = Person("ann", 7, Tenant("a", 1, folder="/data/tenants/a.1"))
    item = pod_template(person, {}, container("image", ["true"], {}))
    add_folders(item, person, [])
    return item


def test_only_the_mount_of_the_home_is_turned_to_the_pvc_of_all_homes():
    mount = {"name": "aictl-homes", "mountPath": "/home/ann", "subPath": "ann.7", "readOnly": False}
    assert [(step["path"], step["value"]) for step in homes.patch_for(pod())] == [
        ("/spec/containers/0/volumeMounts/0", mount),
        ("/spec/volumes/-", {"name": "aictl-homes", "persistentVolumeClaim": {"claimName": "aictl-homes"}}),
    ]


def test_only_an_earlier_pod_that_cannot_start_is_replaced():
    stuck = {"status": {"containerStatuses": [{"state": {"waiting": {"reason": "CreateContainerConfigError"}}}]}}
    later = pod()
    later["spec"]["containers"][0]["volumeMounts"][0] = homes.patch_for(later)[0]["value"]
    assert [homes.is_stranded(item) for item in (pod() | stuck, pod(), later | stuck)] == [True, False, False]
