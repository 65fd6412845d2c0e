"""`aictl bundle key`, `trust` and `distrust`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.common import JsonOption, open_site, print_json, print_rows, say

if TYPE_CHECKING:
    from aictl.bundle.minisign import PublicKey

app = typer.Typer()
_SHARE = "Other copies of the site get that with `aictl site pull`, after an `aictl apply` from this one."


def report_added(keys: Sequence["PublicKey"]) -> None:
    for added in keys:
        say(f"This copy of the site now trusts the key {added.id}. {_SHARE}")


def _print_trusted(folder: Path, as_json: bool) -> None:
    from aictl.bundle import trusted_keys

    keys = trusted_keys.read(folder)
    if as_json:
        print_json({"keys": [{"id": own.id, "key": own.line} for own in keys]})
    elif keys:
        print_rows([["Id", "Key"], *([own.id, own.line] for own in keys)])
    else:
        print("The site trusts no key.")


@app.command()
def key(as_json: JsonOption = False) -> None:
    """Print the public half of the key that signs your bundles, and make one if you have none. It needs no site.

    Example: aictl bundle key
    """
    from aictl.bundle import signing_key

    public = signing_key.read_or_make(say).public
    if as_json:
        print_json({"id": public.id, "key": public.line})
    else:
        print(public.encoded().decode(), end="")


@app.command()
def trust(
    context: typer.Context,
    key: Annotated[str | None, typer.Argument(help="What `bundle key` printed: its second line, or a file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Let the site load bundles that are signed with a key. With no key, list those that it trusts.

    Example: aictl bundle trust office.pub
    """
    from aictl.bundle import trusted_keys

    folder = open_site(context).folder
    if key is not None:
        report_added(trusted_keys.add(folder, trusted_keys.given(key)))
    _print_trusted(folder, as_json)


@app.command()
def distrust(
    context: typer.Context,
    key_id: Annotated[str, typer.Argument(help="As `bundle trust` lists it.")],
    as_json: JsonOption = False,
) -> None:
    """Stop trusting a key. Bundles that are loaded stay so.

    Example: aictl bundle distrust 5D1C0A7E92B3F468
    """
    from aictl.bundle import trusted_keys

    folder = open_site(context).folder
    trusted_keys.remove(folder, key_id)
    say(f"This copy of the site no longer trusts that key. {_SHARE}")
    _print_trusted(folder, as_json)
