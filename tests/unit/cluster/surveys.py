"""Made-up surveys of the campus's hosts."""

from aictl.cluster import identity

CONTROL = ["gpu01", "gpu02", "npu01"]
BARE = {
    "system": "debian-13",
    "architecture": "amd64",
    "package_sources": [],
    "stored_blobs": [],
    "cgroups": {"version": 2, "controllers": ["cpu", "cpuset", "memory", "pids"]},
    "page_size": 4096,
    "cpus": 96,
    "memory_bytes": 1 << 40,
    "free_bytes": 1 << 39,
    "interface": "bond0",
    "listening_ports": [22],
    "holds_vip": False,
    "vip_answers": False,
    "identity": None,
    "membership": "none",
    "ca": None,
    "etcd_data": True,
    "served_platforms": [],
    "kubelet_version": None,
    "api_ready": False,
    "other_runtimes": [],
    "kernel": "6.12.0",
    "etcd_members": [],
    "etcd_index": 0,
    "secrets_key": 0,
    "is_encrypting": False,
    "backups_have_passphrase": False,
    "upgrading": None,
    "reboot_required": False,
    "nvswitches": 0,
    "secure_boot": False,
    "drivers": {
        "nvidia": {"driver": None},
        "ascend": {"driver": "25.5.0", "firmware": None, "cann": None, "runtime": "26.1.0"},
    },
    "clock_offset": 0.1,
}


def survey(site, name, membership):
    if membership == "bare":
        return dict(BARE)
    found = BARE | {"identity": identity.host_identity(site, name, "ours"), "membership": membership}
    if membership != "member":
        return found
    versions = {"kubelet_version": "v1.34.3", "containerd_version": site.downloads["containerd"].version}
    return found | versions | {"ca": "ca", "api_ready": True, "control_plane_version": "1.34.3"}
