"""`aictl job list`, `logs`, `search` and `example`."""

from collections.abc import Iterator
from typing import Annotated, TypedDict

from pydantic import Field

from aictl.command import Argument, Option, Query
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
    name: Annotated[str, Argument()]
    rank: Annotated[int, Field(ge=0), Option("Which of its nodes, from 0.")] = 0
    follow: Annotated[bool, Option("Go on until the job ends.", short="-f")] = False
    owner: Owner = None

    def run(self, context: UserContext) -> Iterator[str]:
        with context.access.session() as session:
            yield from job_logs.logs(session, checked("job", self.name), self.owner, self.rank, self.follow)


class SearchLogs(Query, UserCommand):
    """Print the lines of your jobs' logs that hold a text, also of jobs that were cancelled. With none, it exits 1.

    Example: aictl job search 'out of memory'
    """

    words = "job search"
    text: Annotated[str, Field(min_length=1), Argument("In any case of letters.")]
    job: Annotated[str | None, Option("Only in the logs of this one.", "NAME")] = None
    owner: Owner = None

    def run(self, context: UserContext) -> Iterator[str]:
        with context.access.session() as session:
            yield from job_logs.search(session, self.job and checked("job", self.job), self.owner, self.text)


class ExampleScript(Query, UserCommand):
    """Print a PyTorch script to start from.

    Example: aictl job example
    """

    words = "job example"
    can_impersonate = False

    def run(self, context: UserContext) -> Iterator[str]:
        return iter((PAYLOAD / "example.py").read_text(encoding="utf-8").splitlines())
