"""`aictl package add` and `remove`. They go straight over SSH, and touch nothing that `apply` has put there."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from packaging.utils import canonicalize_name

from aictl.bundle.python_targets import python_targets
from aictl.bundle.wheel_files import read_wheel
from aictl.command import Argument, Operation
from aictl.errors import BadInput
from aictl.files import sha256_of
from aictl.results import ChangeEntry, ChangeReport, general_notices
from aictl.site.context import SiteContext
from aictl.teaching.admin.package_checks import install_warnings, source_code_warnings, wheel_paths
from aictl.teaching.admin.package_share import PackageShare, ShareAnswer, Upload
from aictl.wording import counted, listed, shown, unknown_name
from ansible_collections.aictl.cluster.plugins.module_utils.storage.package_index import project_of


def _report(share: PackageShare, answer: ShareAnswer, warnings: Iterable[str]) -> ChangeReport:
    changes = [ChangeEntry(host=share.host, what=what) for what in answer["changes"]]
    return ChangeReport(changes=changes, warnings=general_notices(warnings))


def _uploads(paths: Sequence[Path]) -> list[Upload]:
    """One for each file name."""
    found: dict[str, Upload] = {}
    for path in paths:
        upload = Upload(path, str(sha256_of(path)))
        if (first := found.setdefault(path.name, upload)).digest != upload.digest:
            message = "{first} and {second} have one name, and differ. Give only one of them."
            raise BadInput(message, "conflicting_wheels", first=first.path, second=path)
    return list(found.values())


class AddPackages(Operation):
    """Put wheels where pip finds them in every workspace and job. `apply` never removes them.

    Example: aictl package add /media/usb/wheels
    """

    words = "package add"
    paths: Annotated[list[Path], Argument("Wheels, or folders that hold them.", "FILE_OR_FOLDER")]

    def run(self, context: SiteContext) -> ChangeReport:
        context.require_confirmable()
        uploads = _uploads(wheel_paths(self.paths))
        wheels = [read_wheel(own.path) for own in uploads]
        share = PackageShare(context.site)
        answer = share.ask(add=uploads)
        stored = [own["file"] for own in answer["wheels"]]
        warnings = [*source_code_warnings(self.paths), *install_warnings(wheels, stored, python_targets(context.site))]
        if answer["changes"] and not context.dry_run:
            lacking = [own for own in uploads if own.path.name in answer["lacking"]]
            added = {own["file"] for own in answer["wheels"] if own["source"] == "added"}
            replaced = sorted(added.intersection(answer["lacking"]))
            replacing = f", and replace {listed(replaced)}" if replaced else ""
            context.confirm(f"Add {counted(len(lacking), 'wheel')} for all users{replacing}?")
            # With none lacking, it is the index that an earlier run has left unfinished.
            sent = lacking or uploads[:1]
            with context.transfer("Uploading", sum(own.path.stat().st_size for own in sent)) as count:
                answer = share.ask(add=sent, dry_run=False, count=count)
        return _report(share, answer, warnings)


class RemovePackage(Operation):
    """Remove the wheels of a package that `package add` has put there. What users have installed stays.

    Example: aictl package remove jieba
    """

    words = "package remove"
    name: Annotated[str, Argument("The package, or the file name of one of its wheels.")]

    def run(self, context: SiteContext) -> ChangeReport:
        context.require_confirmable()
        share = PackageShare(context.site)
        stored, project = share.ask()["wheels"], canonicalize_name(self.name)
        named = [own for own in stored if self.name == own["file"] or project == project_of(own["file"])]
        if not named:
            raise unknown_name("package", self.name, sorted({project_of(own["file"]) for own in stored}))
        files = [own["file"] for own in named if own["source"] == "added"]
        if not files:
            message = (
                "{name} comes with platform.packages. Take it, or what needs it, out there, and run `aictl apply`."
            )
            raise BadInput(message, "package_of_site", name=shown(self.name))
        context.confirm(f"Remove {listed(files)}?")
        answer = share.ask(remove=files, dry_run=context.dry_run)
        warnings = [f"platform.packages also brings {self.name}, and that stays."] if len(files) < len(named) else []
        return _report(share, answer, warnings)
