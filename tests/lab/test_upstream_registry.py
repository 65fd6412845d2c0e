"""Images from the real distribution registry, behind a login and a CA of the campus's own. It needs no root."""

import base64
import hashlib
import json
import os
import shutil
import socket
import subprocess
import time

import bcrypt
import pytest
import requests

from aictl.bundle import check
from aictl.bundle.images import add_image
from aictl.bundle.store import Store
from aictl.bundle.upstream import Upstream
from aictl.bundle.wanted_images import WantedImage
from aictl.clients.oci import INDEX, MANIFEST
from aictl.errors import AictlError
from aictl.files import locked
from aictl.paths import cache_dir
from aictl.site.catalog.releases import Image
from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.addons import fetch_chart
from real_programs import conda_program
from upstream_charts import HELM

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="the registry comes from Debian's archive")
LOGIN, BOTH = ("ann", "p@ss:word"), ["amd64", "arm64"]
PAUSE = Image(name="example.org/pause", tag="3")


def registry_program():
    folder = cache_dir() / "programs" / "docker-registry"
    with locked(folder.with_suffix(".lock")):
        if not (folder / "tree").exists():
            folder.mkdir(exist_ok=True)
            subprocess.run(["apt-get", "download", "docker-registry"], cwd=folder, check=True, capture_output=True)
            subprocess.run(["dpkg-deb", "--extract", max(folder.glob("*.deb")), folder / "partial"], check=True)
            (folder / "partial").rename(folder / "tree")
    return folder / "tree/usr/bin/docker-registry"


def push(session, url, architectures, build=""):
    def described(content, media_type):
        return {
            "mediaType": media_type,
            "digest": f"sha256:{hashlib.sha256(content).hexdigest()}",
            "size": len(content),
        }

    def blob(content, media_type):
        place, entry = session.post(f"{url}/blobs/uploads/").headers["Location"], described(content, media_type)
        session.put(place, params={"digest": entry["digest"]}, data=content).raise_for_status()
        return entry

    def manifest(media_type, tag=None, **fields):
        content = json.dumps({"schemaVersion": 2, "mediaType": media_type, **fields}).encode()
        entry, headers = described(content, media_type), {"Content-Type": media_type}
        session.put(f"{url}/manifests/{tag or entry['digest']}", data=content, headers=headers).raise_for_status()
        return entry

    builds = []
    for architecture in architectures:
        platform = {"os": "linux", "architecture": architecture}
        config = blob(json.dumps(platform).encode(), "application/vnd.oci.image.config.v1+json")
        layer = blob(f"{architecture}{build}".encode(), "application/vnd.oci.image.layer.v1.tar")
        builds.append(manifest(MANIFEST, config=config, layers=[layer]) | {"platform": platform})
    return manifest(INDEX, "3", manifests=builds)["digest"]


@pytest.fixture
def registry(tmp_path):
    """Its address, and a session that may push."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "ca.pem")
    subject = ["-subj", "/CN=campus", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject], check=True)
    (tmp_path / "users").write_bytes(b"ann:" + bcrypt.hashpw(LOGIN[1].encode(), bcrypt.gensalt(4)))
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(tmp_path / "data")}},
        "http": {"addr": address, "tls": {"key": key, "certificate": certificate}},
        "auth": {"htpasswd": {"realm": "campus", "path": str(tmp_path / "users")}},
    }
    (tmp_path / "registry.yml").write_text(json.dumps(settings))
    command = [registry_program(), "serve", tmp_path / "registry.yml"]
    with subprocess.Popen(command, env={"PATH": os.defpath}) as server, requests.Session() as session:
        session.auth, session.verify, session.trust_env = LOGIN, certificate, False
        try:
            while True:
                assert server.poll() is None
                try:
                    session.get(f"https://{address}/v2/").raise_for_status()
                    break
                except requests.ConnectionError:
                    time.sleep(0.1)
            yield address, session
        finally:
            server.terminate()


def test_a_mirror_with_a_login_gives_pinned_images_and_shows_what_it_lacks(registry, tmp_path, monkeypatch):
    address, session = registry
    repository = f"https://{address}/v2/cache/pause"
    digest, store = (
        push(session, repository, BOTH),
        Store(tmp_path, Upstream({"example.org": f"https://{address}/cache"})),
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    with pytest.raises(AictlError, match="CERTIFICATE_VERIFY_FAILED"):
        add_image(store, PAUSE, BOTH, tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", session.verify)
    with pytest.raises(AictlError, match=f"docker login {address}"):
        add_image(store, PAUSE, BOTH, tmp_path)
    login = {"auth": base64.b64encode(":".join(LOGIN).encode()).decode()}
    (tmp_path / "config.json").write_text(json.dumps({"auths": {address: login}}))
    first = add_image(store, PAUSE, BOTH, tmp_path)
    assert {b"amd64", b"arm64"} < {store.path(blob).read_bytes() for blob in first["blobs"]}

    push(session, repository, ["amd64"], "new")
    pinned = PAUSE.model_copy(update={"digest": digest})
    assert add_image(Store(tmp_path / "other", store.upstream), pinned, BOTH, tmp_path)["index"] == first["index"]
    images = [PAUSE, pinned, Image(name="example.org/gone", tag="1")]
    wanted = check.Checklist(images={str(n): WantedImage(image, BOTH, False) for n, image in enumerate(images)})
    assert [finding.where for finding in check.check(store, wanted)[1]] == [
        "example.org/pause:3 for arm64",
        "example.org/gone:1",
    ]


def test_a_chart_that_helm_has_pushed_reaches_a_host_whole(registry, tmp_path, monkeypatch):
    address, session = registry
    login = {"auth": base64.b64encode(":".join(LOGIN).encode()).decode()}
    (tmp_path / "config.json").write_text(json.dumps({"auths": {address: login}}))
    for name, value in (("no_proxy", "127.0.0.1"), ("DOCKER_CONFIG", tmp_path), ("SSL_CERT_FILE", session.verify)):
        monkeypatch.setenv(name, str(value))
    helm = [conda_program("helm", *HELM), f"--registry-config={tmp_path / 'config.json'}"]
    for words in (["create", "demo"], ["package", "demo"], ["push", "demo-0.1.0.tgz", f"oci://{address}/charts"]):
        subprocess.run([*helm, *words], cwd=tmp_path, check=True, capture_output=True)
    store = Store(tmp_path / "store", Upstream({"example.org": f"https://{address}"}))
    made = add_image(store, Image(name="example.org/charts/demo", tag="0.1.0"), BOTH, tmp_path)
    fetch_chart(Mirrors([f"{store.blobs.as_uri()}/"]), made["index"], tmp_path / "chart")
    assert (tmp_path / "chart").read_bytes() == (tmp_path / "demo-0.1.0.tgz").read_bytes()
