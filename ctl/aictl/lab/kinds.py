"""Which kind of machine a lab host is."""

from aictl.lab.blank import BlankMachine
from aictl.lab.container import Container
from aictl.lab.host import Host
from aictl.lab.state import Lab
from aictl.lab.vm import ArmMachine, VirtualMachine


def machine(lab: Lab, name: str) -> Host:
    if name in lab.blank_hosts:
        return BlankMachine(lab, name)
    if name in lab.arm_hosts:
        return ArmMachine(lab, name)
    return VirtualMachine(lab, name) if lab.virtual or name in lab.vm_hosts else Container(lab, name)
