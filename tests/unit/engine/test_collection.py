"""The collection as Ansible and pip see it."""

import ast
import json
import os
import runpy
import subprocess
import sys
import zipfile

import pytest
import yaml

from lab_site import BIN, ROOT

MODULES = sorted((ROOT / "plugins/modules").glob("*.py"))


def ansible(tool, *arguments, **options):
    return subprocess.run([BIN / tool, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)


def test_the_inventory_has_servers_by_role_and_leaves_site_text_alone(campus, tmp_path):
    trap = f"{{{{ lookup('pipe', 'touch {tmp_path}/ran') }}}} $(touch {tmp_path}/ran)"
    with (campus.folder / "overrides.yml").open("a") as overrides:
        overrides.write(f"description: {json.dumps(trap)}\n")
    message = "msg='{{ aictl_site.description }} {{ groups.aictl_control }} {{ groups.all | length }}'"
    done = ansible("ansible", "cpu01", "-i", campus.file, "-m", "debug", "-a", message, cwd=tmp_path)
    assert f"{trap} ['gpu01', 'gpu02', 'npu01'] 4" in done.stdout
    assert not (tmp_path / "ran").exists()


def test_the_playbook_fails_on_an_inventory_that_is_no_site(tmp_path):
    (tmp_path / "hosts").write_text("[kube_control_plane]\nlocalhost\n")
    done = ansible("ansible-playbook", "-i", tmp_path / "hosts", "playbooks/site.yml", cwd=ROOT)
    assert (done.returncode, "not an aictl site" in done.stdout) == (2, True)


def test_the_wheel_holds_the_whole_collection_and_works_elsewhere(tmp_path):
    subprocess.run([BIN / "hatchling", "build", "--target", "wheel", "--directory", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(installed := tmp_path / "installed")
    for part in (ROOT / "ctl/ansible_collections/aictl/cluster").iterdir():
        for path in [part] if part.is_file() else part.rglob("*.*"):
            assert "__pycache__" in path.parts or (installed / path.relative_to(ROOT / "ctl")).exists()
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    subprocess.run([sys.executable, "-m", "aictl", "init", "site", "--example", "hgx-128"], check=True, **elsewhere)
    done = ansible(
        "ansible-playbook", "-v", "-i", "site/cluster.yml", "aictl.cluster.site", "--list-tasks", **elsewhere
    )
    assert f"playbook: {installed}" in done.stdout
    assert "Survey the host" in done.stdout


def without_prose(options):
    return {
        name: {
            key.replace("suboptions", "options"): without_prose(value) if key.endswith("options") else value
            for key, value in option.items()
            if key not in ("description", "no_log")
        }
        for name, option in options.items()
    }


def documentation(path, name):
    """One of a module's blocks of YAML, such as EXAMPLES."""
    blocks = {node.targets[0].id: node.value for node in ast.parse(path.read_text()).body if type(node) is ast.Assign}
    return yaml.safe_load(blocks[name].value)


def documented_options(path):
    own, options = documentation(path, "DOCUMENTATION"), {}
    for fragment in own.get("extends_documentation_fragment", []):
        file, _, part = fragment.removeprefix("aictl.cluster.").partition(".")
        holder = runpy.run_path(ROOT / f"plugins/doc_fragments/{file}.py")["ModuleDocFragment"]
        options |= yaml.safe_load(getattr(holder, part.upper() or "DOCUMENTATION"))["options"]
    return options | own.get("options", {})


def options_that_say(options, words):
    return {name for name, option in options.items() if words in option["description"]}


@pytest.mark.parametrize("path", [path for path in MODULES if "MODULE = " in path.read_text()], ids=lambda p: p.stem)
def test_a_module_takes_what_it_documents(path):
    tree = ast.parse(path.read_text())
    taken = {argument.arg: ast.literal_eval(argument.value) for argument in tree.body[-2].value.keywords}
    options = documented_options(path)
    for name in options_that_say(options, "Only the action plugin reads it"):
        del options[name]
    assert without_prose(options) == without_prose(taken)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
def test_a_module_has_examples_that_fit_its_options(path):
    options, action = documented_options(path), f"aictl.cluster.{path.stem}"
    calls = [task[action] or {} for task in documentation(path, "EXAMPLES") if action in task]
    assert calls
    if "free_form" in options:
        return
    required = {name for name, option in options.items() if option.get("required")}
    for arguments in calls:
        assert required - options_that_say(options, "The action plugin sets it") <= arguments.keys() <= options.keys()
        for name, value in arguments.items():
            if "choices" in options[name] and "{{" not in value:
                assert value in options[name]["choices"]


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
def test_a_module_says_what_it_returns(path):
    returned = documentation(path, "RETURN") or {}
    assert returned or path.stem in ("run_finish", "run_lock")
    for value in returned.values():
        assert value.keys() >= {"description", "returned", "type"}


@pytest.mark.parametrize("kind", ["filter", "lookup"])
def test_ansible_doc_has_examples_for_each_plugin(kind):
    names = json.loads(ansible("ansible-doc", "-t", kind, "--list", "--json", "aictl.cluster", cwd=ROOT).stdout)
    pages = json.loads(ansible("ansible-doc", "-t", kind, "--json", *names, cwd=ROOT).stdout)
    assert names
    for name in names:
        assert name in pages[name]["examples"]
        assert pages[name]["return"]


@pytest.mark.parametrize("role", sorted((ROOT / "roles").iterdir()), ids=lambda path: path.name)
def test_a_role_specifies_each_of_its_variables(role):
    specified = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]["options"]
    assert specified.keys() == yaml.safe_load((role / "defaults/main.yml").read_text()).keys()


def test_code_for_hosts_needs_only_the_standard_library_of_python_3_9():
    for path in [*MODULES, *ROOT.glob("plugins/module_utils/**/*.py"), *ROOT.glob("roles/*/files/*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))))
        imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        allowed = {*sys.stdlib_module_names, "ansible_collections", *(["ansible"] if path.name == "module.py" else [])}
        assert {name.partition(".")[0] for name in imported} <= allowed - {"tomllib"}, path
