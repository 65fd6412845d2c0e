"""Packs what the floors send to the hosts. Packing is not timed, just as aictl's cache is warm.

All of it is copied from a cluster that aictl built, so that both clusters really are the same.
"""

import io
import json
import re
import secrets
import shlex
import subprocess
import sys
import tarfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from aictl.bundle.store import Store
from aictl.engine import ssh
from aictl.site import drivers
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.os.apt import parse_index

# Patterns for the shell. The first need no package, and the second replace a package's files or enable a unit.
FILES = """
usr/local/bin/containerd* usr/local/bin/ctr usr/local/bin/helm usr/local/bin/kube* usr/local/sbin/aictl-*
usr/local/sbin/runc usr/local/lib/aictl usr/local/lib/systemd opt/cni/bin etc/aictl etc/cni etc/containerd
etc/crictl.yaml etc/hostname etc/hosts etc/kubernetes/aictl etc/kubernetes/kubelet.conf.d etc/*.d/*aictl*
etc/*/*.d/*aictl* var/lib/aictl/*.json var/lib/aictl/site-folders
""".split()  # noqa: SIM905
SERVICES = """
etc/chrony etc/haproxy/haproxy.cfg etc/keepalived usr/libexec/keepalived etc/systemd/system/swap.target
etc/systemd/system/*.wants/aictl-* etc/systemd/system/*.wants/containerd* etc/systemd/system/*.wants/kubelet*
etc/systemd/system/*.wants/nvidia-*
""".split()  # noqa: SIM905
_KINDS = "runtimeclasses,clusterroles,clusterrolebindings,serviceaccounts,configmaps,daemonsets"
_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system"
_RESOURCES = {"nvidia": r"nvidia\.com/gpu", "ascend": r"huawei\.com/Ascend910"}


def _read(site: Site, host: str, line: str) -> bytes:
    return subprocess.run([*ssh.command(site, host), line], check=True, capture_output=True).stdout


def _control(site: Site) -> str:
    return next(iter(site.with_role("control")))


def _get(site: Site, what: str) -> dict:
    return json.loads(_read(site, _control(site), f"{_KUBECTL} get {what} --show-managed-fields -o json"))


def add_files(archive: Path, files: Mapping[str, Path | bytes]) -> None:
    with tarfile.open(archive, "a") as tar:
        for name, content in files.items():
            if isinstance(content, Path):
                tar.add(content, name)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


def copy_files(site: Site, host: str, patterns: Sequence[str], archive: Path) -> None:
    line = f"cd / && tar -c --ignore-failed-read {' '.join(patterns)} 2>/dev/null"
    with archive.open("wb") as stream:
        subprocess.run([*ssh.command(site, host), line], check=True, stdout=stream)


def _kubeadm_configs(site: Site, host: str, token: str, key: str) -> dict[str, bytes]:
    cluster = yaml.safe_load(_get(site, "configmap/kubeadm-config")["data"]["ClusterConfiguration"])
    node = {"apiVersion": cluster["apiVersion"], "nodeRegistration": {"name": host, "taints": []}}
    own = {"localAPIEndpoint": {"advertiseAddress": str(site.servers[host].address)}, "certificateKey": key}
    proxy = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
    init = node | own | {"kind": "InitConfiguration", "bootstrapTokens": [{"token": token}]}
    discovery = {"file": {"kubeConfigPath": "/root/admin.conf"}, "tlsBootstrapToken": token}
    return {
        "root/init.yml": yaml.safe_dump_all([init, cluster, proxy | site.settings.kubernetes.kube_proxy]).encode(),
        "root/join.yml": json.dumps(
            node | {"kind": "JoinConfiguration", "discovery": discovery, "controlPlane": own}
        ).encode(),
    }


def _debs(site: Site, host: str) -> dict[str, Path]:
    """Only the packages that aictl really had to install, from the indexes in the bundle."""
    is_index = '[ "$(head -c 9 $file | tr -d "\\0")" = "Package: " ]'
    indexes = f"for file in /var/lib/aictl/bundle/blobs/sha256/*; do if {is_index}; then cat $file; echo; fi; done"
    history = _read(site, host, "cat /var/log/aictl/aictl-packages.log").decode()
    unpacked = set(re.findall(r"Unpacking ([^ :]+)\S* \((\S+)\)", history))
    return {
        f"{entry['Package']}.deb": Store().path(entry["SHA256"])
        for entry in parse_index(_read(site, _control(site), indexes).decode())
        if (entry["Package"], entry["Version"]) in unpacked
    }


def _ascend_installers(site: Site, host: str) -> dict[str, Path]:
    bare = {"system": "debian-13", "architecture": "amd64", "kernel": "", "drivers": {"ascend": defaultdict(str)}}
    return {f"{part}.run": file for part, file in drivers.choose_ascend(site, host, bare).installers.items()}


def pack_host(site: Site, host: str, folder: Path) -> None:
    (own := folder / host).mkdir(parents=True)
    add_files(own / "debs.tar", _debs(site, host))
    if (vendor := site.cards[host].ordered.vendor) == "ascend":
        add_files(own / "ascend.tar", _ascend_installers(site, host))
    copy_files(site, host, FILES, own / "files.tar")
    copy_files(site, host, SERVICES, own / "services.tar")
    (own / "held").write_bytes(_read(site, host, "echo $(apt-mark showhold)"))
    (own / "images").write_bytes(_read(site, host, "ctr -n k8s.io images list -q | grep -v sha256:"))
    (own / "resource").write_text(_RESOURCES[vendor])
    if _read(site, host, "find /etc/default -name '*aictl-iommu*'"):
        (own / "reboots").touch()
    metadata = _get(site, f"node/{host}")["metadata"]
    annotations = {name: value for name, value in metadata["annotations"].items() if name.startswith("aictl")}
    (own / "node.json").write_text(json.dumps({"metadata": {"labels": metadata["labels"], "annotations": annotations}}))


def _is_aictls(item: dict) -> bool:
    metadata = item["metadata"]
    # A service account has no field, and so no manager.
    managers = [fields["manager"] for fields in metadata.get("managedFields", [])]
    return "aictl" in managers or metadata["name"].endswith("device-plugin")


def _as_new(item: dict) -> dict:
    metadata = {key: value for key, value in item["metadata"].items() if key in ("name", "namespace", "labels")}
    return {key: value for key, value in item.items() if key != "status"} | {"metadata": metadata}


def _objects(site: Site) -> list[dict]:
    objects = [_as_new(item) for item in _get(site, _KINDS)["items"] if _is_aictls(item)]
    spread = _get(site, "deployment/coredns")["spec"]["template"]["spec"]["topologySpreadConstraints"]
    coredns = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "coredns", "namespace": "kube-system"},
    }
    return [coredns | {"spec": {"template": {"spec": {"topologySpreadConstraints": spread}}}}, *objects]


def pack_cluster(site: Site, folder: Path) -> None:
    token, key = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}", secrets.token_hex(32)
    for host in site.servers:
        pack_host(site, host, folder)
        add_files(folder / host / "files.tar", _kubeadm_configs(site, host, token, key))
    # The key of the Secrets follows from the CA's.
    copy_files(site, _control(site), ["var/lib/aictl/bundle", "etc/kubernetes/pki/ca.*"], folder / "store.tar")
    (folder / "objects.json").write_text("\n".join(map(json.dumps, _objects(site))))


def write_ssh_wrapper(site: Site, folder: Path) -> None:
    cases = "".join(f'  {host}) exec {shlex.join(ssh.command(site, host))} "$2" ;;\n' for host in site.servers)
    (folder / "ssh").write_text(f"#!/bin/sh\ncase $1 in\n{cases}esac\n")
    (folder / "ssh").chmod(0o755)


def require_same_end_state(site_folder: Path) -> None:
    """Of a floor and of aictl."""
    done = subprocess.run(["aictl", "-C", site_folder, "plan", "--json"], capture_output=True, text=True)
    if done.returncode or json.loads(done.stdout)["changes"]:
        sys.exit(f"the floor has left work for aictl:\n{done.stdout}")
