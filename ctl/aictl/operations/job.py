"""`aictl job submit`, `scale` and `cancel`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from aictl import named_files
from aictl.clients.kubernetes import Item
from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.results import ChangeEntry, ChangeReport, general_notices, one_change
from aictl.teaching.user import jobs
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.job_objects import Job
from aictl.teaching.user.options import Cpu, Memory, Owner, PodOperation
from aictl.teaching.user.session import UserSession
from aictl.text import read_bytes

Bound = Annotated[int | None, Field(ge=1, le=999), Option("For `job scale`.", "N")]


def _content(file: Path) -> bytes:
    """Data goes as it is. A script does not: sh takes neither CRLF nor a byte order mark, and Python no UTF-16."""
    content = read_bytes(file, named_files.MAX_BYTES)
    if file.suffix in (".py", ".sh"):
        return named_files.as_utf8(file, content).replace(b"\r\n", b"\n")
    return content


def _read_files(files: list[Path]) -> dict[str, bytes]:
    for file in files:
        if not file.is_file() or not re.fullmatch(r"\w[\w.-]*", file.name, re.ASCII):
            raise BadInput(
                "--file: {file} must be a file, with only letters, digits, '.', '_' and '-' in its name.",
                "invalid_file_name",
                file=file,
            )
    if len({file.name for file in files}) < len(files):
        raise BadInput("--file: two files have the same name. Rename one.", "duplicate_name")
    if sum(file.stat().st_size for file in files) > jobs.MOST_BYTES:
        raise BadInput(jobs.TOO_LARGE, "too_large")
    return {file.name: _content(file) for file in files}


class SubmittedJob(ChangeReport):
    objects: list[Item]
    image: str


class JobOperation(PodOperation):
    name: Annotated[str, Argument()]
    nodes: Annotated[int, Field(ge=1, le=999), Option("It runs one pod on each.", "N")] = 1
    priority: Annotated[
        Literal["low", "medium", "high", "urgent"], Option("high and urgent are for a tenant's admins.")
    ] = "medium"
    restarts: Annotated[int, Field(ge=0, le=100), Option("How often it starts again after a fault.", "N")] = 3

    def job(self, framework: str) -> Job:
        size = self.nodes
        return Job(self.name, framework, self.resources(), (), size, size, size, self.priority, self.restarts)

    def submit(self, session: UserSession, job: Job, dry_run: bool) -> SubmittedJob:
        objects, image, warnings = jobs.submit(session, job, dry_run)
        changes = [ChangeEntry(host=f"job {job.name}", what=f"submit, with {image}")]
        return SubmittedJob(changes=changes, warnings=general_notices(warnings), objects=objects, image=image)


class SubmitJob(JobOperation):
    """Submit a job. With no script, it runs `aictl job example`.

    Example: aictl job submit first --card L40S --cards 2 --file train.py -- train.py --epochs 3
    """

    words = "job submit"
    script: Annotated[list[str], Argument(metavar="[-- SCRIPT ARGUMENTS...]")] = []
    framework: Annotated[
        str, Option("pytorch, tensorflow, paddle, mindspore or command; or the legacy mxnet or caffe.")
    ] = "pytorch"
    file: Annotated[list[Path], Option("A small file to send along, into /job. Repeatable.")] = []
    min_nodes: Bound = None
    max_nodes: Bound = None
    cpu: Cpu = "2"
    memory: Memory = "8Gi"

    def run(self, context: UserContext) -> SubmittedJob:
        job = replace(
            self.job(self.framework),
            words=self.script,
            files=_read_files(self.file),
            min_nodes=self.min_nodes or self.nodes,
            max_nodes=self.max_nodes or self.nodes,
        )
        with context.access.session() as session:
            return self.submit(session, job, context.dry_run)


class ScaleJob(Operation, UserCommand):
    """Change the number of nodes of a running job. It goes on from its last checkpoint.

    Example: aictl job scale first 2
    """

    words = "job scale"
    name: Annotated[str, Argument()]
    nodes: Annotated[int, Field(ge=1), Argument()]

    def run(self, context: UserContext) -> ChangeReport:
        with context.access.session() as session:
            is_change = jobs.scale(session, self.name, self.nodes, context.dry_run)
        return one_change(f"job {self.name}", f"run on {self.nodes} nodes", is_change)


class CancelJob(Operation, UserCommand):
    """End a job, or clear one that has ended. Its logs and its checkpoints stay.

    Example: aictl job cancel first
    """

    words = "job cancel"
    name: Annotated[str, Argument()]
    owner: Owner = None

    def run(self, context: UserContext) -> ChangeReport:
        context.confirm(f"Cancel {self.name}?")
        with context.access.session() as session:
            session.api.delete(jobs.job_named(session, self.name, self.owner), context.dry_run)
        return one_change(f"job {self.name}", "cancel")
