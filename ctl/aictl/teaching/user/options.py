"""The arguments that say what each pod asks for."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from aictl.command import Operation, Option
from aictl.errors import BadInput
from aictl.teaching import quantities
from aictl.teaching.names import DATASET_NAME
from aictl.teaching.user.access import UserCommand
from aictl.teaching.user.nodes import ResourceRequest

Cpu = Annotated[str, Option("For each pod.", "CORES")]
Memory = Annotated[str, Option("For each pod.", "SIZE")]
Owner = Annotated[str | None, Option("Whose it is, if a classmate's.", "USER")]
WholeTenant = Annotated[bool, Option("Those of the whole tenant.", flag="--all")]


def read_settings(flag: str, given: Sequence[str]) -> dict[str, str]:
    if not all(re.match(r"[A-Za-z_]\w*=", pair, re.ASCII) for pair in given):
        raise BadInput("{option} takes a name and a value. Write it like NAME=VALUE.", "invalid_value", option=flag)
    return {pair.partition("=")[0]: pair.partition("=")[2] for pair in given}


class PodOperation(Operation, UserCommand):
    cpu: Cpu
    memory: Memory
    cards: Annotated[
        int | None, Field(ge=0), Option("For each pod. 1 with --card or --card-memory, and else 0.", "N")
    ] = None
    card: Annotated[list[str], Option("A model, vendor, slice or resource. Repeatable.", "NAME")] = []
    card_memory: Annotated[str | None, Option("Only so much of each card, where cards are shared by memory.", "GB")] = (
        None
    )
    node: Annotated[list[str], Option("Run only there. Repeatable.", "HOST")] = []
    dataset: Annotated[
        list[str], Option("A cached dataset, which it finds in /datasets/NAME. Repeatable.", "NAME")
    ] = []
    image: Annotated[str | None, Option("In place of the catalog's.")] = None
    env: Annotated[list[str], Option("Repeatable.", "NAME=VALUE")] = []

    def resources(self) -> ResourceRequest:
        if self.card and self.cards == 0:
            raise BadInput("--card names a card, and --cards asks for none. Leave one out.", "conflicting_options")
        card_mib = int(quantities.card_mib("--card-memory", self.card_memory)) if self.card_memory is not None else None
        if card_mib == 0 or (card_mib and self.cards == 0):
            raise BadInput("--card-memory needs a card, and at least 1 GB. For no card, leave it out.", "invalid_value")
        if not all(re.fullmatch(DATASET_NAME, name) for name in self.dataset):
            raise BadInput("--dataset takes the name of a cached dataset, not a path.", "invalid_value")
        return ResourceRequest(
            cpu=quantities.cores("--cpu", self.cpu),
            memory=quantities.size("--memory", self.memory),
            cards=self.cards or (1 if self.card or card_mib else 0),
            card_mib=card_mib or 0,
            card_names=self.card,
            hosts=self.node,
            datasets=self.dataset,
            image=self.image,
            environment=read_settings("--env", self.env),
        )
