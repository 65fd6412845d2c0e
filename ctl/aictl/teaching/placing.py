"""Turns a wish into a pod: its card, its image, its nodes and its folders."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aictl.errors import BadInput, Refused
from aictl.teaching.api import Item
from aictl.teaching.desk import Desk
from aictl.teaching.nodes import Card, Nodes, Wish
from aictl.teaching.pods import add_folders, container, pod_template
from aictl.teaching.tenant_objects import MLFLOW_PORT


class Placed(NamedTuple):
    template: Item
    card: Card | None
    image: str


def _image(desk: Desk, framework: str, wish: Wish, card: Card | None) -> tuple[str, list[str]]:
    vendor, frameworks = card.vendor if card else "cpu", desk.offer["frameworks"]
    if wish.image:
        for build in (build for builds in frameworks.values() for build in builds if build["image"] == wish.image):
            if card and build["vendor"] not in ("cpu", vendor):
                raise Refused(f"{wish.image} is built for {build['vendor']}, and the cards are {vendor}. Do not mix.")
            return wish.image, build["architectures"]
        is_ours = desk.offer["registry"] and wish.image.partition("/")[0] in ("library", desk.namespace)
        return f"{desk.offer['registry']}/{wish.image}" if is_ours else wish.image, []
    # A build for cards also runs without them, where the reverse would leave cards idle.
    builds = sorted(
        frameworks.get(framework, []), key=lambda build: (build["vendor"] != vendor, build["vendor"] == "ascend")
    )
    if not builds or (card and builds[0]["vendor"] != vendor):
        advice = f"Name one with --image, or ask the admin to add {framework} to platform.images."
        raise BadInput(f"the cluster has no {framework} image for {vendor}. {advice}")
    return builds[0]["image"], builds[0]["architectures"]


def place(
    desk: Desk,
    labels: Mapping[str, str],
    framework: str,
    wish: Wish,
    command: Sequence[str],
    nodes: int = 1,
    pods: int = 1,
) -> Placed:
    """Refuses what could not run even on an empty cluster: `pods` in all, on at least so many `nodes`."""
    person, cluster = desk.person, Nodes(desk.api)
    card = cluster.choose(wish, nodes)
    image, architectures = _image(desk, framework, wish, card)
    cluster.require_fit(wish, card, architectures, nodes)
    desk.require_quota(wish.limits(card), pods)
    # The UID has no entry in the image's passwd, and Python then looks here.
    environment = {"HOME": person.home, "USER": person.name, "PYTHONUNBUFFERED": "1"}
    environment |= {"AICTL_VENDOR": card.vendor if card else "cpu", "AICTL_CARDS": str(wish.cards)}
    if "mlflow" in desk.offer["addons"] and person.tenant.mlflow:
        environment |= {"MLFLOW_TRACKING_URI": f"http://mlflow:{MLFLOW_PORT}"}
    main = container(image, command, environment | dict(wish.environment), wish.limits(card))
    template = pod_template(person, labels, main, architectures, wish.node_labels(card))
    add_folders(template, person, wish.datasets)
    return Placed(template, card, image)
