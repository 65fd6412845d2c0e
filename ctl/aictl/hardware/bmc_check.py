"""Sets what a BMC reports beside the profile, for a server that may have no OS yet."""

from aictl.hardware.items import Found, Item, at_least, each_at_least, judged
from aictl.site.profile import Cpu, Memory, Profile

_KINDS = ("processors", "memory", "ports", "disks")


def check_inventory(profile: Profile, found: Found) -> list[Item]:
    cpu, memory = profile.cpu or Cpu(), profile.memory or Memory()
    unwell = [
        f"{kind} {part['id']}: {part['health']}"
        for kind in _KINDS
        for part in found[kind] or []
        if part["health"] not in (None, "OK")
    ]
    health = judged("health", "OK", "; ".join([str(found["health"]), *unwell]), found["health"] == "OK" and not unwell)
    cores = {part["id"]: part["cores"] for part in found["processors"] or []}
    modules = {part["id"]: part["mib"] // 1024 for part in found["memory"] or [] if part["mib"]}
    return [
        Item("model", "", " ".join(filter(None, (found["vendor"], found["model"], found["serial"]))), "info"),
        health if found["health"] or unwell else Item("health", "OK", "not reported", "untested"),
        *at_least("sockets", cpu.sockets, found["sockets"]),
        *each_at_least("cores per socket", cpu.cores_per_socket, cores),
        *at_least("memory", memory.total_gib, found["memory_gib"], " GiB"),
        *each_at_least("each module", memory.module_gib, modules, " GiB"),
        Item("cards, disks and ports", "as in the profile", "checked only from the OS", "untested"),
    ]
