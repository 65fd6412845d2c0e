"""Gives a lab the real Kueue: the official catalog's add-on, with its image and chart taken from upstream's folder."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from aictl.bundle.store import Store
from aictl.lab.oci import Layer, add_layer, write_layout
from aictl.site.catalog.releases import OFFICIAL, load_catalog
from aictl.site.load import load_site
from real_programs import conda_program
from upstream_charts import HELM, checkout

ADDON = load_catalog(OFFICIAL).addons["kueue"]


def upstream():
    return checkout("kubernetes-sigs/kueue", ADDON.images["kueue"].tag)


def program():
    """Skips the test without it."""
    if not (file := upstream() / "bin/manager").is_file():
        pytest.skip(f"needs {file}, built from its repository")
    return file


def is_there():
    try:
        return bool(program())
    except pytest.skip.Exception:
        return False


def _write_layouts(folder):
    store = Store(folder / "store")
    write_layout(store, folder / "kueue", [add_layer(store, {"manager": program()})], ["/manager"], user="65532:65532")
    package = [conda_program("helm", *HELM), "package", upstream() / "charts/kueue", f"--destination={folder}"]
    subprocess.run(package, check=True, capture_output=True)
    digest = store.add_file(next(folder.glob("kueue-*.tgz")))
    write_layout(store, folder / "kueue-chart", [Layer(digest, digest)])


@contextmanager
def in_the_catalog(site_folder, folder):
    _write_layouts(folder)
    lab_catalog = Path(load_site(site_folder).settings.catalog)
    catalog, addon = json.loads(lab_catalog.read_bytes()), ADDON.model_dump(exclude_defaults=True)
    for name, image in addon["images"].items():
        image["layout"] = str(folder / name)
    catalog["addons"]["kueue"] = addon | {"downloads": catalog["addons"]["gateway"]["downloads"]}
    # Beside the lab's, whose paths start from there.
    own = lab_catalog.with_name(f"catalog-with-kueue-{folder.name}.yml")
    own.write_text(json.dumps(catalog))
    overrides = site_folder / "overrides.yml"
    before = overrides.read_text()
    overrides.write_text(before.replace(str(lab_catalog), str(own)))
    try:
        yield
    finally:
        overrides.write_text(before)
        own.unlink()
