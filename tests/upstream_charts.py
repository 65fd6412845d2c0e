"""For charts whose images cannot run in the lab: render with Helm, check the values, and try the result on the API."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from aictl.lab.releases import SOURCES
from real_programs import conda_program, leaves

(HELM,) = SOURCES["helm"]["packages"].items()


def checkout(repository, tag):
    """The upstream repository at that tag. Skips the test without it."""
    name = f"{repository.rpartition('/')[2]}/{tag}"
    root = os.environ.get("AICTL_UPSTREAM")
    if not root or not Path(root, name).is_dir():
        pytest.skip(f"no upstream charts: needs {repository} at {tag} in $AICTL_UPSTREAM/{name}")
    return Path(root, name).absolute()


def parse(manifest):
    return [item for item in yaml.load_all(manifest, yaml.CSafeLoader) if item]


def by_identity(objects):
    found = {(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item for item in objects}
    assert len(found) == len(objects), "an object is there twice"
    return found


def render(chart, values, namespace, *options):
    command = [conda_program("helm", *HELM), "template", chart, f"--namespace={namespace}", "--values=-", *options]
    done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return parse(done.stdout)


def unknown_values(chart, values):
    """Those that are neither in the chart's values.yaml nor read by its templates. Helm ignores them in silence.

    Subcharts are not searched.
    """
    defaults = leaves(yaml.safe_load((chart / "values.yaml").read_bytes()))
    templates = "\n".join(path.read_text() for path in (chart / "templates").rglob("*") if path.is_file())
    known = {*defaults, *(tuple(path.split(".")[1:]) for path in re.findall(r"\.Values((?:\.\w+)+)", templates))}
    sections = {path[:length] for path in known for length in range(len(path))}
    # Any key may go below a value that is empty by default and has no known keys, as with labels.
    free_form = {path for path in known - sections if defaults.get(path) in (None, {})}
    return sorted(
        ".".join(path)
        for path in leaves(values).keys() - known - sections
        if not any(path[:length] in free_form for length in range(len(path)))
    )


def images(objects):
    """Of the containers of every workload."""
    return {
        container["image"]
        for item in objects
        for path, containers in leaves(item).items()
        if path[-1] in ("containers", "initContainers")
        for container in containers
    }


def dry_run(site, objects, expect=0):
    """CRDs and namespaces are really made, because the server cannot judge the other objects without them."""

    def apply(items, *options, expect=0):
        command = ["apply", "--server-side", "--force-conflicts", "--validate=strict", "--filename=-", *options]
        # Not as a List, which kubectl would validate itself in the server's place.
        return site.run("kubectl", "--", *command, stdin="\n".join(map(json.dumps, items)), expect=expect)

    if first := [item for item in objects if item["kind"] in ("CustomResourceDefinition", "Namespace")]:
        apply(first)
    if crds := [f"crd/{item['metadata']['name']}" for item in first if item["kind"] != "Namespace"]:
        site.kubectl("wait", "--for=condition=Established", *crds, "--timeout=60s")
    return apply(objects, "--dry-run=server", expect=expect)
