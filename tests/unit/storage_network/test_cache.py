"""The cache's dry runs, on real folders."""

import fcntl
import shutil
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Refusal
from ansible_collections.aictl.cluster.plugins.module_utils.services import cache
from ansible_collections.aictl.cluster.plugins.module_utils.storage import path_users, share_health


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(share_health, "recorded", list)
    monkeypatch.setattr(path_users, "require_unused", lambda *_: None)
    monkeypatch.setattr(cache.Cache, "_label", lambda *_: None)
    monkeypatch.setattr(cache, "run", lambda *_, **__: "")
    (tmp_path / "source").mkdir()
    (tmp_path / "source/a").write_bytes(b"x" * 1000)
    return {"local_path": str(tmp_path / "local"), "node": "gpu01", "cache_limit_gb": 1}


def test_a_dry_run_makes_no_folder(settings, tmp_path):
    dry = cache.Cache(settings, dry_run=True)
    dry.add("coco", str(tmp_path / "source"), None)
    dry.evict("other")
    assert dry.changes.by_host == {"": ["copy 1e-06 GB of coco"]}
    assert not (tmp_path / "local").exists()


def test_a_dry_run_still_refuses_what_does_not_fit(settings, tmp_path):
    with pytest.raises(Refusal, match="does not fit"):
        cache.Cache(settings | {"cache_limit_gb": 1e-7}, dry_run=True).add("coco", str(tmp_path / "source"), None)


@pytest.mark.parametrize(
    ("limit", "free", "refusal"),
    [
        (None, 21_001, None),
        (None, 20_600, "it needs 1e-06 GB more, and there is room for 6e-07 GB before the disk is 80% full$"),
        (None, 5_000, "there is room for 0 GB before the disk is 80% full$"),
        (1, 5_000, None),
        (1, 600, "there is room for 6e-07 GB$"),
    ],
)
def test_a_fifth_of_the_disk_stays_free_unless_a_limit_is_set(settings, tmp_path, monkeypatch, limit, free, refusal):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=100_000, free=free))
    with pytest.raises(Refusal, match=refusal) if refusal else nullcontext():
        cache.Cache(settings | {"cache_limit_gb": limit}).add("coco", str(tmp_path / "source"), None)
    assert (tmp_path / "local/cache/coco/a").exists() == (refusal is None)


def test_a_dry_run_takes_no_lock_and_leaves_a_dataset_as_it_is(settings, tmp_path, monkeypatch):
    cache.Cache(settings).add("coco", str(tmp_path / "source"), None)
    (tmp_path / "source/b").write_bytes(b"x" * 2000)
    before, locks = sorted(tmp_path.rglob("*")), []
    monkeypatch.setattr(fcntl, "flock", lambda *lock: locks.append(lock))
    dry = cache.Cache(settings, dry_run=True)
    dry.sync(None, None)
    dry.evict("coco")
    assert dry.changes.by_host == {"": ["copy 2e-06 GB of coco", "evict coco"]}
    assert (locks, sorted(tmp_path.rglob("*"))) == ([], before)


def test_a_dry_run_counts_the_room_that_expired_datasets_would_leave(settings, tmp_path):
    settings["cache_limit_gb"] = 1.5e-6
    cache.Cache(settings).add("old", str(tmp_path / "source"), -1)
    dry, real = cache.Cache(settings, dry_run=True), cache.Cache(settings)
    for own in (dry, real):
        own.add("new", str(tmp_path / "source"), None)
    assert dry.changes.by_host == real.changes.by_host == {"": ["evict old", "copy 1e-06 GB of new"]}
