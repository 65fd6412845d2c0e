"""Upstream's own programs, pinned by digest or checked by apt, and the values that the roles would give them."""

import json
import platform
import shutil
import subprocess

import pytest
from rattler import Channel
from rattler.package_streaming import extract

from aictl.bundle.download import download
from aictl.bundle.store import Store
from aictl.files import locked
from aictl.lab.releases import SOURCES
from aictl.paths import cache_dir
from lab_site import BIN, ROOT

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the pinned programs are x86-64 builds")


def conda_program(name, file_name, digest):
    program = cache_dir() / "programs" / digest / name
    with locked(program.parent.with_suffix(".lock")):
        if not program.exists():
            work = program.parent / "partial"
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(parents=True)
            url = f"{Channel('conda-forge').base_url}linux-64/{file_name}"
            (work / file_name).symlink_to(download(Store(), url, digest))
            extract(work / file_name, work / "tree")
            (work / "tree/bin" / name).rename(program)
            shutil.rmtree(work)
    return program


def kubernetes_program(name, package, version):
    """From the package that the lab uses."""
    packages = SOURCES["kubernetes"][version]["packages"]
    (file_name,) = (file_name for file_name in packages if file_name.startswith(f"{package}-"))
    return conda_program(name, file_name, packages[file_name])


def minisign_command():
    """conda-forge has no minisign, so it is the build that this machine's apt offers, unpacked with its library."""
    folder = cache_dir() / "programs" / "minisign"
    with locked(folder.with_suffix(".lock")):
        if not (folder / "tree").exists():
            if not (shutil.which("apt-cache") and subprocess.check_output(["apt-cache", "policy", "minisign"])):
                pytest.skip("needs an apt that offers minisign")
            folder.mkdir(exist_ok=True)
            subprocess.run(["apt-get", "download", "minisign", "libsodium23"], cwd=folder, check=True)
            for package in folder.glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, folder / "partial"], check=True)
            (folder / "partial").rename(folder / "tree")
    (library,) = folder.glob("tree/usr/lib/*/libsodium.so.23")
    return ["env", f"LD_LIBRARY_PATH={library.parent}", folder / "tree/usr/bin/minisign"]


def example_site(folder, example, **overrides):
    """Its ssh config leads nowhere, so no test can reach its addresses."""
    shutil.copy(ROOT / "inventories" / example / "cluster.yml", folder)
    (folder / "ssh_config").write_text("ProxyCommand false\n")
    (folder / "overrides.yml").write_text(json.dumps({"format": 1, "ssh": {"config": "ssh_config"}} | overrides))
    return folder


def role_value(site_folder, role, expression, **variables):
    """By host, what Ansible makes of an expression over the role's variables."""
    command = [BIN / "ansible", "aictl_servers", "-i", site_folder / "cluster.yml", "-m", "debug"]
    command += ["-a", json.dumps({"msg": f"{{{{ {expression} }}}}"})]
    command += [f"--extra-vars=@roles/{role}/{folder}/main.yml" for folder in ("defaults", "vars")]
    command += [f"--extra-vars={json.dumps(variables)}"]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    reports = (report.partition(" | SUCCESS => ") for report in done.stdout.split("\n}\n")[:-1])
    return {host: json.loads(body + "}")["msg"] for host, _, body in reports}


def leaves(tree, path=()):
    """Nested mappings as one, by path."""
    if not (isinstance(tree, dict) and tree):
        return {path: tree}
    return {leaf: value for key, branch in tree.items() for leaf, value in leaves(branch, (*path, key)).items()}
