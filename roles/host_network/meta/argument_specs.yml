---
argument_specs:
  main:
    short_description: LLDP and RoCE. The interfaces themselves change only through change.yml
    options:
      host_network_interfaces:
        description: The ports, bonds and VLANs that the site gives this host.
        type: list
        elements: dict
