"""The stages of `apply` and the roles' files, read as data."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ansible.parsing.dataloader import DataLoader

from aictl.paths import COLLECTION

Task = Mapping[str, Any]

BUILD = COLLECTION / "playbooks/steps/tasks/build.yml"
IMPORT_TASKS = "ansible.builtin.import_tasks"
IMPORT_ROLE = "ansible.builtin.import_role"
INCLUDE_ROLE = "ansible.builtin.include_role"


@cache
def read(path: Path) -> Any:
    """Nothing changes what this gives, so it need not be the copy that Ansible would make."""
    return DataLoader().load_from_file(str(path), unsafe=True, trusted_as_template=True)


def role_folder(name: str) -> Path:
    return COLLECTION / "roles" / name.removeprefix("aictl.cluster.")


@cache
def role_variables(folder: Path) -> dict[str, Any]:
    files = [folder / "defaults/main.yml", folder / "vars/main.yml"]
    return {name: value for file in files if file.exists() for name, value in read(file).items()}


def tasks_of(role: Mapping[str, str]) -> Iterator[Task]:
    """Of an include's or an import's arguments. Its own imports are followed."""
    for task in read(role_folder(role["name"]) / "tasks" / role.get("tasks_from", "main.yml")):
        if IMPORT_TASKS in task:
            yield from tasks_of({"name": role["name"], "tasks_from": task[IMPORT_TASKS]})
        elif IMPORT_ROLE in task:
            yield from tasks_of(task[IMPORT_ROLE])
        else:
            yield task


def _stages_in(file: Path) -> Iterator[tuple[str, Task]]:
    for task in read(file):
        if IMPORT_TASKS in task:
            yield from _stages_in(file.parent / task[IMPORT_TASKS])
        else:
            yield str(task["vars"]["_stage"]), task


@cache
def stages() -> dict[str, Task]:
    """By name and in order, the task that includes each one's role."""
    return dict(_stages_in(BUILD))
