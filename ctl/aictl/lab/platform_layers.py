"""Makes one image layer from its recipe, on top of the layers below it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from aictl.bundle.store import Store
from aictl.files import write_atomically
from aictl.lab.commands import run
from aictl.lab.debian import fetch_packages
from aictl.lab.oci import Layer, add_layer

_UNUSED_IN_SYSTEM = ("usr/share/doc", "usr/share/locale", "usr/share/man")
_UNUSED_IN_PREFIX = ("conda-meta", "include", "lib/*.a", "lib/node_modules/npm", "share/doc", "share/man")
# Files in a layer have this time, which tells them from those that the next layer writes.
_UNCHANGED = 0


class Recipe(BaseModel, extra="forbid"):
    # Only these are unpacked, not what they depend on.
    debian: Sequence[str] = ()
    conda: Sequence[str] = ()
    without: Sequence[str] = ()
    prefix: str = "opt/conda"
    pip: Sequence[str] = ()
    remove: Sequence[str] = ()
    files: dict[str, str] = {}
    # Runs last, inside the image.
    script: str = ""


def _remove(tree: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in tree.glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _pip_install(tree: Path, prefix: Path, requirements: Sequence[str]) -> None:
    # Outside the image, so that this machine's index, proxy and certificates apply.
    pip = [prefix / "bin/python", "-IB", "-m", "pip", "install", "--no-cache-dir", "--no-compile", "--prefer-binary"]
    run(*map(str, pip), *requirements)
    for program in (prefix / "bin").iterdir():
        if not program.is_symlink() and (content := program.read_bytes()).startswith(b"#!") and bytes(tree) in content:
            program.write_bytes(content.replace(bytes(tree), b""))


def _compile(tree: Path, prefix: str, below: set[Path]) -> None:
    """The image's user cannot write bytecode, and without it a large library takes many seconds to import."""
    sources = [path for path in (tree / prefix).glob("lib/python3.??/**/*.py") if _is_new(path, below)]
    listed = "\n".join(f"/{path.relative_to(tree)}" for path in sources if "tests" not in path.relative_to(tree).parts)
    if listed:
        compileall = [f"/{prefix}/bin/python", "-IB", "-m", "compileall", "-f", "--invalidation-mode=unchecked-hash"]
        # Errors are ignored, since packages ship templates that are named like modules.
        run("chroot", tree, *compileall, "-i", "-", stdin=listed, check=False)


def _is_new(path: Path, below: set[Path]) -> bool:
    return path not in below or path.lstat().st_mtime != _UNCHANGED


def _fill(tree: Path, recipe: Recipe, base: Path, below: set[Path]) -> None:
    if recipe.debian:
        packages = fetch_packages(base, "amd64", recipe.debian)
        for name in recipe.debian:
            run("dpkg-deb", "--extract", packages[name].file, tree)
        _remove(tree, *_UNUSED_IN_SYSTEM)
    if recipe.conda:
        from aictl.lab.conda import install  # rattler is slow to import.

        install(tree, recipe.prefix, recipe.conda, recipe.without, tree.with_name("conda"))
        _remove(tree / recipe.prefix, *_UNUSED_IN_PREFIX)
    if recipe.pip:
        _pip_install(tree, tree / recipe.prefix, recipe.pip)
    _remove(tree, *recipe.remove)
    _compile(tree, recipe.prefix, below)
    for name, content in recipe.files.items():
        write_atomically(tree / name, content, 0o755 if content.startswith("#!") else 0o644)
    if recipe.script:
        run("chroot", tree, "/usr/bin/busybox", "env", "-i", "PATH=/usr/bin", "busybox", "sh", "-ec", recipe.script)


def _keep_changes(below: set[Path]) -> None:
    """Leaves what differs from the layers below, with a whiteout for each file of theirs that is gone."""
    for path in below:
        if not os.path.lexists(path) and path.parent.is_dir():
            path.with_name(f".wh.{path.name}").touch()
    for path in sorted(below, reverse=True):
        if path.is_dir() and not path.is_symlink():
            if not any(path.iterdir()):
                path.rmdir()
        elif os.path.lexists(path) and not _is_new(path, below):
            path.unlink()


def unpack(archives: Sequence[Path], tree: Path) -> None:
    tree.mkdir(parents=True)
    for archive in archives:
        run("tar", "--extract", "--file", archive, "--directory", tree)
        for whiteout in list(tree.rglob(".wh.*")):
            _remove(whiteout.parent, whiteout.name, whiteout.name.removeprefix(".wh."))


def make_layer(store: Store, recipe: Recipe, lower: Sequence[Layer], base: Path) -> Layer:
    work, umask = store.scratch / "work", os.umask(0o022)
    shutil.rmtree(work, ignore_errors=True)
    try:
        unpack([store.path(layer.digest) for layer in lower], tree := work / "tree")
        below = set(tree.rglob("*"))
        _fill(tree, recipe, base, below)
        _keep_changes(below)
        return add_layer(store, {path.name: path for path in sorted(tree.iterdir())})
    finally:
        os.umask(umask)
        shutil.rmtree(work, ignore_errors=True)
