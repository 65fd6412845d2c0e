"""What `doctor` says, and in which order."""

from typing import NamedTuple

# Each kind can cause those after it, and none before it.
ORDER = [
    *("unknown", "not-installed", "nas", "disk", "raid", "link", "clock", "certificate-expired", "service", "kernel"),
    *("driver", "card-missing", "card-fault", "card-hot", "etcd-member", "etcd-quorum", "api", "vip", "mount"),
    *("frozen", "out-of-service", "node", "cards-not-offered", "pod", "certificate", "backup", "unread"),
]


class Finding(NamedTuple):
    kind: str
    # Empty for the cluster as a whole.
    host: str
    symptom: str
    evidence: str
    next: str
