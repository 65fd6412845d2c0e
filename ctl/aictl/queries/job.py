"""`aictl job list`, `logs` and `example`."""

from collections.abc import Iterator
from typing import Annotated, TypedDict

from pydantic import Field

from aictl.command import Argument, Option, Query
from aictl.errors import BadInput
from aictl.teaching.names import checked
from aictl.teaching.user import job_logs, jobs
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.job_objects import PAYLOAD
from aictl.teaching.user.options import Owner, WholeTenant


class JobList(TypedDict):
    jobs: list[jobs.JobSummary]


class ListJobs(Query, UserCommand):
    """List jobs, with why each waits or has failed.

    Example: aictl job list --all
    """

    words = "job list"
    whole_tenant: WholeTenant = False
    throughput: Annotated[bool, Option("With the throughput that each has last written to its log.")] = False

    def run(self, context: UserContext) -> JobList:
        with context.access.scope(self.whole_tenant) as scope:
            return JobList(jobs=jobs.report(*scope, with_throughput=self.throughput))


class JobLogs(Query, UserCommand):
    """Print what a job has written, with its earlier attempts. A log stays when its job is cancelled.

    Example: aictl job logs first --follow
    """

    words = "job logs"
    name: Annotated[str | None, Argument("With --search, leave it out for all your jobs.")] = None
    rank: Annotated[int | None, Field(ge=0), Option("Which of its nodes. At first 0, and with --search all.")] = None
    search: Annotated[str | None, Field(min_length=1), Option("Only the lines that hold this.", "TEXT")] = None
    follow: Annotated[bool, Option("Go on until the job ends.", short="-f")] = False
    owner: Owner = None

    def run(self, context: UserContext) -> Iterator[str]:
        if self.search and self.follow:
            raise BadInput("--search reads what is there, and --follow waits. Give one of them.", "conflicting_options")
        if not self.search and not self.name:
            raise BadInput("name a job, or give --search.", "name_required")
        name = self.name and checked("job", self.name)
        with context.access.session() as session:
            if self.search:
                yield from job_logs.search(session, name, self.owner, self.rank, self.search)
            else:
                yield from job_logs.logs(session, str(name), self.owner, self.rank or 0, self.follow)


class ExampleScript(Query, UserCommand):
    """Print a PyTorch script to start from.

    Example: aictl job example
    """

    words = "job example"
    can_impersonate = False

    def run(self, context: UserContext) -> Iterator[str]:
        return iter((PAYLOAD / "example.py").read_text(encoding="utf-8").splitlines())
