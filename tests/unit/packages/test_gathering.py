"""The real pip gathers a site's wheels from an index on loopback."""

import dataclasses
import json
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aictl.bundle import build, check, transfer
from aictl.bundle.archive import BundleArchive
from aictl.bundle.contents import Contents
from aictl.bundle.listing import Listing, Part
from aictl.bundle.loaded_bundles import LoadedBundles
from aictl.bundle.minisign import SecretKey
from aictl.bundle.python_packages import add_python_packages
from aictl.bundle.store import Store
from aictl.errors import AictlError, Refused
from aictl.files import sha256_of
from aictl.site.catalog.releases import Catalog
from aictl.site.load import load_site
from real_programs import example_site
from tiny_wheels import tiny_wheel

pytestmark = pytest.mark.slow
SHARE = {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)


@pytest.fixture
def index(tmp_path, serving, monkeypatch):
    """A folder's listing is a page as in PEP 503."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "index"))
    server.requests = []
    server.publish = lambda name, *more, **options: tiny_wheel(tmp_path / "index" / name, name, *more, **options)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    with serving(server) as address:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{address}/")
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        yield server


@pytest.fixture
def site_with(tmp_path):
    def load(*packages, example="single-p100", pythons=("3.12",)):
        platform = {"scheduler": "kubernetes", "packages": packages, "python_versions": pythons}
        return load_site(example_site(tmp_path, example, storage=SHARE, platform=platform))

    return load


def gathered(site, store=None):
    files = add_python_packages(store or Store(), site, [])["files"]
    return sorted(name.removesuffix(".whl").removesuffix("-py3-none-any") for name in files)


def test_each_python_and_architecture_gets_its_own_wheels_by_its_own_markers(index, site_with):
    markers = {
        "old": "python_version < '3.12'",
        "new": "python_version >= '3.13'",
        "arm": "platform_machine == 'aarch64'",
        "windows": "sys_platform == 'win32'",
    }
    index.publish("course", requires=["native", *(f"{name}; {marker}" for name, marker in markers.items())])
    for name in markers:
        index.publish(name)
    wanted = [
        "cp312-cp312-manylinux2014_x86_64",
        "cp313-cp313-manylinux_2_28_x86_64",
        "cp39-abi3-manylinux_2_17_aarch64",
    ]
    for tag in (
        *wanted,
        "cp311-cp311-manylinux2014_x86_64",
        "cp312-cp312-win_amd64",
        "cp312-cp312-musllinux_1_2_x86_64",
    ):
        index.publish("native", tag=tag)
    index.publish("native", "2.0", python=">=3.14")
    site = site_with("course", example="campus", pythons=["3.12", "3.13"])
    assert gathered(site) == ["arm-1.0", "course-1.0", *(f"native-1.0-{tag}" for tag in wanted), "new-1.0"]


def test_a_framework_comes_only_if_the_site_lists_it(index, site_with):
    index.publish("course", requires=["torch>=2"])
    index.publish("torch", "2.10", requires=["cuda"])
    index.publish("cuda")
    assert gathered(site_with("course")) == ["course-1.0"]
    assert not [path for path in index.requests if "torch" in path]
    assert gathered(site_with("course", "torch")) == ["course-1.0", "cuda-1.0", "torch-2.10"]


def test_extras_are_followed_and_a_conflict_leads_to_an_older_version(index, site_with):
    index.publish("course", requires=["base<2", "plots; extra == 'draw'", "sounds; extra == 'play'"])
    for version in ("1.0", "2.0"):
        index.publish("base", version)
        index.publish("plots", version, requires=[f"base=={version}"])
    assert gathered(site_with("course[draw]")) == ["base-1.0", "course-1.0", "plots-1.0"]


def test_two_courses_may_want_versions_that_exclude_each_other(index, site_with):
    for version in ("1.0", "2.0", "3.0"):
        index.publish("base", version)
    assert gathered(site_with("base<3", "base")) == ["base-2.0"]
    assert gathered(site_with("base<2", "base>=3")) == ["base-1.0", "base-3.0"]


def test_a_missing_wheel_is_named_and_a_marker_gets_round_it(index, site_with):
    index.publish("course", requires=["native>=1"])
    index.publish("native", tag="cp312-cp312-manylinux2014_x86_64")
    with pytest.raises(AictlError, match=r"'course' cannot be had for Python 3.12 on arm64: .*native>=1 \(for course"):
        gathered(site_with("course", example="campus"))
    assert len(gathered(site_with("course; platform_machine == 'x86_64'", example="campus"))) == 2


def test_a_dependency_from_a_url_is_not_fetched(index, site_with):
    index.publish("course", requires=[f"base @ {os.environ['PIP_INDEX_URL']}base.whl"])
    with pytest.raises(AictlError, match="takes base from a URL"):
        gathered(site_with("course"))
    assert "/base.whl" not in index.requests


def test_an_index_that_does_not_answer_is_not_taken_for_an_empty_one(index, site_with, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Quiet) as closed:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{closed.server_port}/")
    monkeypatch.setenv("PIP_RETRIES", "1")
    with pytest.raises(AictlError, match="its index does not answer"):
        gathered(site_with("course"))


def test_the_manifest_has_the_wheels_only_of_a_site_that_lists_some(index, site_with, monkeypatch):
    wheel = index.publish("course")
    monkeypatch.setattr(build, "add_packages", lambda *_: {"index": "none", "blobs": {}})
    bare = Catalog(
        format=1, downloads={}, kubernetes={"1.34.3": {"downloads": {}, "images": {}}}, networks={"calico": {}}
    )

    def manifest_of(*packages):
        site = dataclasses.replace(site_with(*packages, example="campus"), catalog=bare)
        return build.build_bundle(site, [build.Platform("debian-13", "amd64")])[1]

    assert manifest_of().keys() == {"format", "versions", "files", "repositories", "images", "media_types", "blobs"}
    assert index.requests == []
    first = manifest_of("course")
    assert first["wheels"] == {wheel.name: sha256_of(wheel)}
    assert first["blobs"] == {sha256_of(wheel): wheel.stat().st_size}
    index.requests.clear()
    assert (manifest_of("course"), index.requests) == (first, [])


def test_an_offline_bundle_serves_its_list_or_a_shorter_one(index, site_with, tmp_path):
    index.publish("course", requires=["base"])
    for name in ("base", "other"):
        index.publish(name)
    site, office = site_with("course", "other"), Store(tmp_path / "office")
    everything, contents = gathered(site, office), Contents(office, site.catalog)
    ((need, made),) = office.used.items()
    contents.add(need, made)
    listing = Listing(
        **{"format": 1, "site": "campus", "created": "2026-01-01T00:00:00+00:00", "aictl": "0.1.0", "base": None},
        **{key: [] for key in ("kubernetes", "platforms", "pythons", "wanted")},
        setup=sha256_of(transfer.SETUP_SCRIPT),
        parts=[Part(kind=need.kind, name=need.name, covers=list(need.covers), made=made)],
        components=list(contents.components.values()),
        blobs={digest: {"name": contents.names[digest], "size": size} for digest, size in made["blobs"].items()},
    )
    assert sorted((own.kind, own.name, own.licence) for own in listing.components) == [
        ("wheel", name, "MIT") for name in ("base", "course", "other")
    ]
    transfer.write(office, listing, SecretKey.generate(), tmp_path / "usb", lambda _: None)
    archive = BundleArchive(tmp_path / "usb")
    assert transfer.load(archive, Store(), lambda _: None) == []
    index.requests.clear()
    on_site = Store(loaded_bundles=LoadedBundles([json.loads(archive.raw)]))
    assert gathered(site, on_site) == everything
    assert gathered(site_with("course"), on_site) == ["base-1.0", "course-1.0"]
    with pytest.raises(Refused, match=r"lacks the pip packages python3.12/amd64 with more. Build a delta"):
        gathered(site_with("course", "more"), on_site)
    assert index.requests == []


def test_the_catalog_check_names_what_the_index_lacks_and_downloads_nothing(index, site_with):
    index.publish("course")
    site = site_with("course", "course>=2", "typo", "elsewhere; platform_machine == 'aarch64'")
    wanted = check.Checklist(requirements=check.of_site(site, whole_catalog=False).requirements)
    _, missing = check.check(Store(), wanted)
    assert [own.where for own in missing] == [f"{text} for Python 3.12 on amd64" for text in ("course>=2", "typo")]
    assert not [path for path in index.requests if path.endswith(".whl")]
