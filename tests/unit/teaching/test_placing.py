import pytest

from aictl.errors import BadInput, Refused
from aictl.teaching.records import Tenant
from aictl.teaching.user.nodes import MODEL, PLUGIN, VENDOR, Card, Nodes, ResourceRequest
from aictl.teaching.user.pods import Person, container, pod_template

GPU, NPU, SLICE = "nvidia.com/gpu", "huawei.com/Ascend910", "nvidia.com/mig-3g.40gb"


def node(name, vendor, model, cards, architecture="amd64", **spec):
    labels = {VENDOR: vendor, MODEL: model, "kubernetes.io/arch": architecture}
    allocatable = {"cpu": "63500m", "memory": "500Gi", **cards}
    return {"metadata": {"name": name, "labels": labels}, "spec": spec, "status": {"allocatable": allocatable}}


class Cluster:
    def items(self, _):
        return [
            node("gpu01", "nvidia", "L40S", {GPU: "8"}),
            node(
                "gpu02",
                "nvidia",
                "H800",
                {GPU: "8", SLICE: "2"},
                taints=[{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}],
            ),
            node("gpu03", "nvidia", "P100", {GPU: "8"}, taints=[{"key": "reserved", "effect": "NoSchedule"}]),
            node("npu01", "ascend", "910B4", {NPU: "8"}, "arm64"),
        ]


NODES = Nodes(Cluster())


@pytest.mark.parametrize(
    ("names", "card"),
    [
        (["l40s"], Card("nvidia", GPU, ("L40S",))),
        (["H800", "L40S"], Card("nvidia", GPU, ("H800", "L40S"))),
        (["3g.40gb"], Card("nvidia", SLICE)),
        (["ascend"], Card("ascend", NPU)),
    ],
)
def test_a_card_is_named_by_model_slice_or_vendor(names, card):
    assert NODES.choose(ResourceRequest("1", "1Gi", 1, names), 1) == card


def test_with_no_card_named_only_a_choice_that_is_forced_is_made():
    assert NODES.choose(ResourceRequest("1", "1Gi", 8), 2) == Card("nvidia", GPU)
    with pytest.raises(BadInput, match="say which card"):
        NODES.choose(ResourceRequest("1", "1Gi", 8), 1)
    with pytest.raises(Refused, match="3 nodes with 8 cards each would mix CUDA and Ascend"):
        NODES.choose(ResourceRequest("1", "1Gi", 8), 3)


def test_a_drained_node_counts_and_a_reserved_one_or_another_architecture_does_not():
    assert NODES.able(ResourceRequest("1", "1Gi"), None, ["amd64"]) == (
        ["gpu01", "gpu02"],
        ["npu01 is arm64, and the image is not"],
    )
    with pytest.raises(Refused, match=r"gpu01 has 63\.5 of cpu, not 64"):
        NODES.require_fit(ResourceRequest("64", "1Gi"), None, [], 1)


class WithSharedNode:
    def items(self, _):
        shared = node("gpu02", "nvidia", "L40S", {GPU: "32"})
        shared["metadata"]["labels"][PLUGIN] = "nvidia-shared-4"
        return [node("gpu01", "nvidia", "L40S", {GPU: "8"}), shared]


def test_a_pod_with_several_cards_keeps_off_a_time_shared_node():
    nodes, card = Nodes(WithSharedNode()), Card("nvidia", GPU)
    one, two = (ResourceRequest("1", "1Gi", cards) for cards in (1, 2))
    assert (nodes.able(one, card, ())[0], nodes.labels_to_avoid(one)) == (["gpu01", "gpu02"], {})
    assert nodes.able(two, card, ()) == (["gpu01"], ["gpu02 shares its cards, and gives a pod only one"])
    main = container("image", [], {}, two.limits(card))
    spec = pod_template(Person("ann", 1, Tenant("art")), {}, main, avoided_labels=nodes.labels_to_avoid(two))["spec"]
    nodes.require_room(spec, 1)
    with pytest.raises(Refused, match="only 1 nodes could hold its pods"):
        nodes.require_room(spec, 2)
