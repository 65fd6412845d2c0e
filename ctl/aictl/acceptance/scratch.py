"""The tenants, users and jobs that the checks work in. Their names are fixed, so a later run finds what is left."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from aictl.acceptance.observations import Stop
from aictl.acceptance.recorder import Recorder
from aictl.teaching.user.jobs import ENDED, JobSummary

# The drills' playbook knows the first name too.
TENANT, OTHER = "acceptance", "acceptance-other"
ADMIN, MEMBER, OTHER_ADMIN = "acceptance-admin", "acceptance-member", "acceptance-stranger"
DATASET = "aictl-acceptance"
IMAGE = "aictl-acceptance"
MARK = "Scratch of aictl accept"
SMALL = ("--cpu=0.1", "--memory=256Mi")
# A framework's image is gigabytes.
START_S = 600
_UNPLACED_S = 90


class Scratch:
    def __init__(self, recorder: Recorder, image: str | None) -> None:
        self.recorder = recorder
        self.site = recorder.site
        self._image = image
        self.passwords: dict[str, str] = {}
        self.took_cards = False
        self._live: dict[str, str] = {}

    @cached_property
    def cards(self) -> dict[str, dict[str, Any]]:
        """By host: those that Kubernetes hands out."""
        hosts = self.recorder.once("status")["hosts"]
        return {h["name"]: h["accelerators"] for h in hosts if (h["accelerators"] or {}).get("allocatable")}

    def card_for(self, nodes: int = 1, count: int = 1, vendor: str | None = None) -> tuple[str, dict[str, Any]]:
        """A host, of which there are so many alike, with its cards."""
        able = {
            name: own
            for name, own in self.cards.items()
            if vendor in (None, own["vendor"]) and max(own["allocatable"].values()) >= count
        }
        for name, own in able.items():
            if sum(other["model"] == own["model"] for other in able.values()) >= nodes:
                return name, own
        raise Stop(
            "untested",
            f"the cluster does not offer {nodes} × {count} {vendor or 'like'} cards to try it on",
            f"集群没有可供测试的 {nodes} × {count} 张{vendor or '同型号'}加速卡",
        )

    def image_for(self, vendor: str = "cpu") -> str:
        """One with a shell."""
        kubernetes = self.site.settings.kubernetes
        own = self.site.catalog.images_for(kubernetes.version, kubernetes.network).get("busybox")
        builds = [build for name in self.site.settings.platform.images for build in self.site.platform.frameworks[name]]
        fitting = [build.reference for build in builds if build.vendor == vendor]
        if image := self._image or (own and own.reference) or next(iter(fitting), None):
            return image
        advice = "Name one with --image."
        raise Stop(
            "untested", f"there is no image to run a job in. {advice}", "没有可用的作业镜像，请用 --image 指定。"
        )

    def _create(self, tenant: str, admin: str, *options: str) -> None:
        if self._is_ours(tenant) is False:
            raise Stop("untested", f"the tenant {tenant} is someone else's", f"租户 {tenant} 已被他人使用")
        made = self.recorder.json(
            "tenant", "create", tenant, f"--description={MARK}", f"--admin={admin}", "--weight=0", *options, cite=False
        )
        self.passwords |= made["passwords"]

    def _is_ours(self, tenant: str) -> bool | None:
        tenants = self.recorder.json("tenant", "list", cite=False)["tenants"]
        return next((own["description"] == MARK for own in tenants if own["name"] == tenant), None)

    def open(self) -> None:
        if MEMBER not in self.passwords:
            kinds = sorted({kind for own in self.cards.values() for kind in own["allocatable"]})
            self._create(TENANT, ADMIN, "--cpu=9999", "--memory=99Ti", *(f"--cards={kind}=9999" for kind in kinds))
            self.passwords |= self.recorder.json("user", "add", MEMBER, f"--tenant={TENANT}", cite=False)["passwords"]

    def open_other(self) -> None:
        if OTHER_ADMIN not in self.passwords:
            self._create(OTHER, OTHER_ADMIN, "--cpu=1", "--memory=256Mi", "--no-mlflow")

    def close_other(self) -> None:
        self.recorder.run("tenant", "delete", OTHER, "--evict-jobs", "--delete-data", "--yes")
        del self.passwords[OTHER_ADMIN]

    def require_share(self) -> None:
        if not self.site.platform.root:
            raise Stop("fail", "the site has no share for users' files", "站点没有存放用户文件的共享存储")

    def shell(self, script: str, *options: str, vendor: str = "cpu") -> list[str]:
        """A job's arguments."""
        own = ["--framework=command", f"--image={self.image_for(vendor)}", "--restarts=0", *SMALL]
        return [*own, *options, "--", "sh", "-c", script]

    def submit(self, label: str, *arguments: str, user: str = MEMBER, command: str = "job submit") -> str:
        """At the lowest priority, and in a tenant with no share, so that it displaces nobody. Returns its name."""
        self.open_other() if user == OTHER_ADMIN else self.open()
        name = f"{self.recorder.clause.lower().replace('.', '-')[:12]}-{label}"
        self.took_cards |= any(word.startswith("--card=") for word in arguments)
        self.recorder.run(*command.split(), name, f"--user={user}", "--priority=low", *arguments)
        self._live[name] = user
        return name

    def job(self, name: str) -> JobSummary:
        jobs: list[JobSummary] = self.recorder.json("job", "list", cite=False)["jobs"]
        (job,) = (own for own in jobs if own["name"] == name and own["tenant"] in (TENANT, OTHER))
        self.recorder.cite(job, ", ".join(job["hosts"]))
        return job

    def wait(
        self, name: str, is_done: Callable[[JobSummary], object] = lambda job: False, seconds: int = START_S
    ) -> JobSummary:
        """Until that holds, or the job has ended. One for which the cluster has no room shows nothing."""

        def is_over(job: JobSummary) -> object:
            return job["state"] in ENDED or is_done(job)

        job = self.recorder.wait(lambda: self.job(name), is_over, min(seconds, _UNPLACED_S))
        if not is_over(job) and job.get("waits_for") not in ("nodes", "booking"):
            job = self.recorder.wait(lambda: self.job(name), is_over, seconds - _UNPLACED_S)
        if not is_over(job) and (job["state"] == "waiting" or job["reason"]):
            raise Stop("untested", f"the job did not start: {job['reason']}", f"作业未能启动：{job['reason']}")
        return job

    def running(self, name: str, nodes: int = 1) -> JobSummary:
        if (job := self.wait(name, lambda job: len(job["hosts"]) == nodes))["state"] == "failed":
            raise Stop("fail", f"the job failed: {job['reason']}", f"作业失败：{job['reason']}")
        return job

    def log(self, name: str, rank: int = 0) -> str:
        return self.recorder.run("job", "logs", name, f"--user={self._live[name]}", f"--rank={rank}").output

    def result(self, name: str, seconds: int = START_S) -> str:
        """The log of a job that must succeed."""
        if (job := self.wait(name, seconds=seconds))["state"] != "succeeded":
            self.log(name)
            said = job["reason"] or job["state"]
            raise Stop("fail", f"the job did not finish: {said}", f"作业未能完成：{said}")
        return self.log(name)

    def end_jobs(self) -> None:
        while self._live:
            name, user = self._live.popitem()
            self.recorder.attempt("job", "cancel", name, f"--user={user}", "--yes", cite=False)

    def clear(self) -> None:
        """Also what a run that was killed has left."""
        recorder = self.recorder
        tenants = self.recorder.json("tenant", "list", cite=False)["tenants"]
        ours = [own["name"] for own in tenants if own["name"] in (TENANT, OTHER) and own["description"] == MARK]
        for name in ours:
            recorder.run("tenant", "delete", name, "--evict-jobs", "--delete-data", "--yes", cite=False)
        self.passwords.clear()
        self._live.clear()
        for image in recorder.json("image", "list", cite=False)["images"] if self.site.platform.registry else ():
            if image["image"].startswith(f"library/{IMAGE}:"):
                recorder.run("image", "remove", image["image"], "--yes", cite=False)
        # Last, since it fails while any node is down.
        if self.site.platform.root:
            recorder.run("cache", "evict", DATASET, "--yes", cite=False)
