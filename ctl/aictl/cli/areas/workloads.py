"""`aictl job`, `workspace`, `finetune`, `serve` and `image`: a user's own commands."""

from aictl.cli.area import Area
from aictl.cli.changes import show_changes
from aictl.cli.output import print_table
from aictl.operations import finetune, image, job, serve, workspace
from aictl.queries.image import ImageList, ListImages
from aictl.queries.job import ExampleScript, JobList, JobLogs, ListJobs, SearchLogs
from aictl.queries.serve import ListModels, ModelList, ModelLogs
from aictl.queries.workspace import ListWorkspaces, WorkspaceList
from aictl.sheets.words import cleaned
from aictl.teaching.user.jobs import JobSummary
from aictl.teaching.user.workspaces import WorkspaceSummary

area = Area()
area.add(job.SubmitJob)
area.add(ExampleScript)
area.add(JobLogs)
area.add(SearchLogs)
area.add(job.ScaleJob)
area.add(job.CancelJob)
area.add(finetune.StartFinetuning)
area.add(finetune.FinetuningPage)
area.add(image.ImportImage)
area.add(image.TagImage)
area.add(image.RemoveImage)


def _cards(work: JobSummary | WorkspaceSummary) -> str:
    count = sum(work["cards"].values())
    return f"{count} × {work['card_memory_gb']:g} GB" if work["card_memory_gb"] else str(count)


@area.shows(ListJobs)
def _jobs(result: JobList) -> None:
    rows = []
    for own in result["jobs"]:
        cells = (
            own["name"],
            own["user"],
            f"{own['state']}, place {own['place']}" if own["place"] else own["state"],
            own["priority"],
            own["nodes"],
            _cards(own),
            own["failures"],
        )
        where = cleaned(own["reason"]) or ", ".join(filter(None, [*own["hosts"], own["throughput"]]))
        rows.append([*(cleaned(str(cell)) for cell in cells), where])
    print_table(
        ["Job", "User", "State", "Priority", "Nodes", "Cards", "Failures", "Where, or why not"], rows, "No jobs."
    )


@area.shows(ListWorkspaces)
def _workspaces(result: WorkspaceList) -> None:
    rows = []
    for own in result["workspaces"]:
        where = own["reason"] or own["host"] or ""
        cells = (own["user"], own["tenant"], own["state"], _cards(own), own["started"], where)
        rows.append([cleaned(str(cell)) for cell in cells])
    print_table(["User", "Tenant", "State", "Cards", "Started", "Where, or why not"], rows, "No workspaces.")


area.add(workspace.StopWorkspaces)
area.add(workspace.SaveWorkspace)


@area.shows(serve.StartServing, serve.ChangeKey)
def _key(result: serve.ChangedKey) -> None:
    show_changes(result)
    if result["key"]:
        print(f"The key, which cannot be shown again, is {result['key']}")


@area.shows(ListModels)
def _models(result: ModelList) -> None:
    rows = [
        [own["name"], own["user"], "{ready}/{replicas}".format(**own), ", ".join(own["keys"]), own["url"]]
        for own in result["models"]
    ]
    print_table(["Model", "User", "Ready", "Keys", "Address"], rows, "No models.")


area.add(ModelLogs)
area.add(serve.ScaleModel)
area.add(serve.StopServing)


@area.shows(ListImages)
def _images(result: ImageList) -> None:
    rows = []
    for build in result["catalog"]:
        what = f"{build['framework']} on {build['vendor']}"
        rows.append([build["image"], ", ".join(build["architectures"]), f"{what}, legacy" if build["legacy"] else what])
    rows += [[own["image"], ", ".join(own["architectures"]), own["digest"][:19]] for own in result["images"]]
    print_table(["Image", "Architectures", "What it is"], rows, "No images.")
