"""`aictl package`."""

from aictl.cli.area import Area
from aictl.cli.output import print_table
from aictl.operations.packages import AddPackages, RemovePackage
from aictl.queries.packages import ListPackages, PackageList
from aictl.wording import size

area = Area()
area.add(AddPackages)
area.add(RemovePackage)


@area.shows(ListPackages)
def _packages(result: PackageList) -> None:
    rows = [[own["name"], own["version"], own["source"], size(own["bytes"]), own["file"]] for own in result["packages"]]
    print_table(["Package", "Version", "From", "Size", "File"], rows, "No packages.")
