---
# The campus example with its NAS, bonds and switches. docs/storage.md, network.md and switches.md describe the keys.
format: 1
plugin: aictl.cluster.site
name: campus
description: Three servers with bonds across a pair of switches, and shares on an OceanStor

kubernetes:
  version: 1.34.3
  vip: 192.0.2.10

networks:
  service: {cidr: 192.0.2.0/24, gateway: 192.0.2.1, vlan: 10}
  compute: {cidr: 203.0.113.0/24, vlan: 20, mtu: 9000}
  bmc: {cidr: 198.51.100.0/24}

storage:
  mounts:
    data: {path: /data, server: nas01, size_gb: 20000}
    archive: {path: /archive, server: nas01, size_gb: 50000, tier: cold, read_only: true}

hosts:
  gpu01:
    profile: intel-4u-8xl40s
    address: 192.0.2.11
    bmc: 198.51.100.11
    roles: [control, compute]
    links:
      bond0: {bond: {ens1f0: "sw01:10GE1/0/1", ens2f0: "sw02:10GE1/0/1"}, untagged: service}
      bond1: {bond: {ens1f1: "sw01:10GE1/0/11", ens2f1: "sw02:10GE1/0/11"}, untagged: compute}
  gpu02:
    profile: intel-4u-8xl40s
    address: 192.0.2.12
    bmc: 198.51.100.12
    roles: [control, compute]
    links:
      bond0: {bond: {ens1f0: "sw01:10GE1/0/2", ens2f0: "sw02:10GE1/0/2"}, untagged: service}
      bond1: {bond: {ens1f1: "sw01:10GE1/0/12", ens2f1: "sw02:10GE1/0/12"}, untagged: compute}
  npu01:
    profile: kunpeng-8x910b4
    address: 192.0.2.13
    bmc: 198.51.100.13
    roles: [control, compute]
    links:
      bond0: {bond: {ens1f0: "sw01:10GE1/0/3", ens2f0: "sw02:10GE1/0/3"}, untagged: service}
      bond1: {bond: {ens1f1: "sw01:10GE1/0/13", ens2f1: "sw02:10GE1/0/13"}, untagged: compute}

  nas01:
    profile: nas-dual-controller
    address: 198.51.100.20
    array: {user: admin, pool: StoragePool001, other_controllers: [198.51.100.21], data_address: 192.0.2.20}
    links:
      a0: {cable: "sw01:10GE1/0/21", untagged: service}
      b0: {cable: "sw02:10GE1/0/21", untagged: service}
  sw01:
    profile: switch-10gbe
    address: 198.51.100.2
    switch: {dialect: huawei-ce, snmp_user: monitor}
    links:
      peer: {bond: {40GE1/0/1: "sw02:40GE1/0/1", 40GE1/0/2: "sw02:40GE1/0/2"}, peer_link: true}
  sw02:
    profile: switch-10gbe
    address: 198.51.100.3
    switch: {dialect: huawei-ce, snmp_user: monitor}
