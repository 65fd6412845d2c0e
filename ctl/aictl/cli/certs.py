"""`aictl certs`."""

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, finish, open_site, print_json, print_rows, say
from aictl.cli.operation import HEALTH, BreakOption, HealthOption, confirm, make_request, operate

app = typer.Typer(help="See when the cluster's certificates end, and renew them.", no_args_is_help=True)
_RENEWED_BY = {"leaf": "the daily timer", "kubelet": "kubelet", "authority": "nothing", "site": "you"}


@app.command()
def status(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show when each certificate ends. It works with the API down, and exits 1 if one has expired.

    Example: aictl certs status
    """
    from aictl.cluster.certificates import summarize
    from aictl.engine.runner import ask_hosts
    from aictl.site.certificate import RENEWAL

    site = open_site(context)
    found = summarize(site, ask_hosts(site, "certs_status.yml"))
    if as_json:
        print_json(found)
    else:
        rows = [
            [
                c["host"],
                c["name"],
                c["expires"][:10],
                "expired" if c["days_left"] < 0 else str(c["days_left"]),
                _RENEWED_BY[c["kind"]],
            ]
            for c in found["certificates"]
        ]
        print_rows([["Host", "Certificate", "Ends", "Days left", "Renewed by"], *rows])
    expired = {certificate["kind"] for certificate in found["certificates"] if certificate["days_left"] < 0}
    if "site" in expired:
        say(f"The site's own has expired. {RENEWAL}")
    if expired - {"site"}:
        say("Some have expired. Run `aictl certs renew`.")
    finish(found["errors"], bool(expired))


@app.command()
def renew(
    context: typer.Context,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Renew the certificates for a year, also when they have expired. Jobs keep running.

    Example: aictl certs renew --yes
    """
    site = open_site(context)
    request = make_request(site, health_timeout=health_timeout, break_lock=break_lock)
    confirm(f"Renew the certificates of {site.settings.name}, and restart each control plane?", yes or dry_run)
    operate(site, "certs renew", "certs_renew.yml", request, dry_run, as_json)
