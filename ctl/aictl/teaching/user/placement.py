"""Turns a resource request into a pod: its card, its image, its nodes and its folders."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aictl.clients.kubernetes import Item
from aictl.teaching.names import MLFLOW_PORT
from aictl.teaching.user.image_choice import choose_image
from aictl.teaching.user.nodes import Card, Nodes, ResourceRequest
from aictl.teaching.user.pods import add_folders, container, pod_template
from aictl.teaching.user.session import UserSession

# A pod's command takes the place of the image's entry point, which in CANN's images reads these with bash.
_CANN = "/usr/local/Ascend"
_READ_CANN = f"""\
for script in {_CANN}/{{ascend-toolkit,cann-*/share/info/ascendnpu-ir/bin,nnal/atb}}/set_env.sh; do
  [ ! -r "$script" ] || source "$script" "--cxx_abi=${{ATB_CXX_ABI:-1}}"
done
exec "$@"
"""
_IF_CANN = f'[ ! -r {_CANN}/ascend-toolkit/set_env.sh ] || exec bash -c "$0" bash "$@"; exec "$@"'


class Placed(NamedTuple):
    template: Item
    card: Card | None
    image: str


def with_cann(command: Sequence[str]) -> list[str]:
    """An image without CANN need not have bash."""
    return ["sh", "-c", _IF_CANN, _READ_CANN, *command]


def place(
    session: UserSession,
    labels: Mapping[str, str],
    framework: str,
    resources: ResourceRequest,
    command: Sequence[str],
    nodes: int = 1,
    pods: int = 1,
) -> Placed:
    """Refuses what could not run even on an empty cluster: `pods` in all, on at least so many `nodes`."""
    person, cluster = session.person, Nodes(session.api)
    resources = cluster.with_slice_size(resources)
    card = cluster.choose(resources, nodes)
    image, architectures, card = choose_image(session, cluster, framework, resources, card, nodes)
    cluster.require_fit(resources, card, architectures, nodes)
    session.require_quota(resources.limits(card), pods)
    # The UID has no entry in the image's passwd, and Python then looks here.
    environment = {"HOME": person.home, "USER": person.name, "PYTHONUNBUFFERED": "1"}
    environment |= {"AICTL_VENDOR": card.vendor if card else "cpu", "AICTL_CARDS": str(resources.cards)}
    # pip finds the site's own packages there, unless its user has told it otherwise.
    environment["XDG_CONFIG_DIRS"] = "/public/python-packages/config:/etc/xdg"
    if "mlflow" in session.platform_info["addons"] and person.tenant.mlflow:
        environment |= {"MLFLOW_TRACKING_URI": f"http://mlflow:{MLFLOW_PORT}"}
    if card and card.vendor == "ascend":
        command = with_cann(command)
    main = container(image, command, environment | dict(resources.environment), resources.limits(card))
    wanted, avoided = resources.node_labels(card), cluster.labels_to_avoid(resources)
    template = pod_template(person, labels, main, architectures, wanted, avoided)
    add_folders(template, person, resources.datasets)
    return Placed(template, card, image)
