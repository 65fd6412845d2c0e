"""`aictl alerts`."""

import re
from typing import Annotated

import typer

from aictl.cli.common import JsonOption, open_site, print_json, say
from aictl.errors import BadInput

app = typer.Typer(help="See, silence and test the alerts.", no_args_is_help=True)


@app.command("list")
def list_alerts(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show what is firing, with what to do about it, and the silences.

    Example: aictl alerts list
    """
    from aictl.monitoring import alerts

    found = alerts.listing(open_site(context))
    for warning in found["warnings"]:
        say(f"warning: {warning}")
    if as_json:
        print_json(found)
        return
    for alert in found["alerts"]:
        state = "" if alert["state"] == "firing" else f" ({alert['state']})"
        print(f"{alert['severity']}: {alert['name']}{state}, since {alert['since'][:16].replace('T', ' ')} UTC")
        print(f"  {alert['summary']}\n  next: {alert['runbook']}\n")
    if not found["alerts"]:
        print("No alerts.")
    for host in found["in_operation"]:
        print(f"{host} is silenced while an operation works on it.")
    for own in found["silences"]:
        until = own["until"][:16].replace("T", " ")
        what = " ".join(own["matches"].values())
        print(f"Silence {own['id'][:8]} of {what} until {until} UTC, by {own['by']}: {own['reason']}")


@app.command()
def silence(
    context: typer.Context,
    host: Annotated[str | None, typer.Argument(help="Without it, the alert is silenced on every host.")] = None,
    alert: Annotated[str | None, typer.Option(metavar="NAME", help="Only this alert.")] = None,
    length: Annotated[str, typer.Option("--for", metavar="TIME", help="Such as 30m, 8h or 2d.")] = "2h",
    reason: Annotated[str, typer.Option(help="For whoever sees the silence.")] = "no reason given",
    end: Annotated[str | None, typer.Option(metavar="ID", help="End this silence instead.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Send nothing about a host or an alert for a while. Self-healing goes on.

    Example: aictl alerts silence gpu01 --alert CardHot --for 8h
    """
    from aictl.monitoring import alerts
    from aictl.site.request import seconds_of

    site = open_site(context)
    try:
        seconds = seconds_of(length)
    except ValueError as error:
        raise BadInput(f"--for: {error}.") from None
    if end and (host or alert):
        raise BadInput("--end takes only the silence's id.")
    if end:
        alerts.end_silence(site, end)
    key = end or alerts.silence(site, host, alert, seconds, reason)
    said = (
        "The silence has ended." if end else f"Silenced for {length}. To end it: aictl alerts silence --end {key[:8]}"
    )
    print_json({"id": key}) if as_json else print(said)


@app.command("test")
def try_delivery(context: typer.Context, as_json: JsonOption = False) -> None:
    """Send an alert to every receiver, and fail if one does not take it.

    Example: aictl alerts test
    """
    from aictl.monitoring import alerts

    taken = alerts.try_delivery(open_site(context))
    print_json({"delivered": taken}) if as_json else print(f"Sent by {', '.join(taken)}. A resolved notice follows.")


@app.command()
def rules(as_json: JsonOption = False) -> None:
    """List every alert with its runbook.

    Example: aictl alerts rules
    """
    from aictl.monitoring.rules import alerts

    rows = [
        {"name": name, "severity": rule["labels"]["severity"], "for": rule.get("for", "0s"), "expression": rule["expr"]}
        | {"runbook": rule["annotations"]["runbook"]}
        for name, rule in alerts().items()
    ]
    if as_json:
        print_json({"rules": rows})
        return
    for row in rows:
        steps = re.sub(r"\{\{ \$labels\.(\w+) \}\}", lambda found: found[1].upper(), row["runbook"])
        print(f"{row['name']} ({row['severity']}, after {row['for']})\n  when: {row['expression']}\n  next: {steps}\n")
