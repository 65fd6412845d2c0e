"""`aictl package list`."""

from typing import TypedDict

from aictl.command import Query
from aictl.site.context import SiteContext
from aictl.teaching.admin.package_share import PackageShare, StoredWheel
from ansible_collections.aictl.cluster.plugins.module_utils.storage.package_index import project_of


class Package(StoredWheel):
    name: str
    version: str


class PackageList(TypedDict):
    packages: list[Package]


class ListPackages(Query):
    """List the wheels that pip finds in workspaces and jobs: the site's, and those that were added.

    Example: aictl package list
    """

    words = "package list"

    def run(self, context: SiteContext) -> PackageList:
        packages = [
            Package(name=project_of(own["file"]), version=own["file"].split("-")[1], **own)
            for own in PackageShare(context.site).ask()["wheels"]
        ]
        return PackageList(packages=sorted(packages, key=lambda own: (own["name"], own["file"])))
