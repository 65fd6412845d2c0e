---
# Operating systems, by ID-VERSION_ID of /etc/os-release. docs/operating-systems.md describes the keys.
format: 1

systems:
  debian-13: &debian
    manager: apt
    codename: trixie
    installer: preseed
    keyring: /usr/share/keyrings/debian-archive-keyring.gpg
    packages:
      base: [chrony, conntrack, ethtool, iproute2, iptables, kmod, libseccomp2, nftables, openssl]
      load_balancer: [haproxy, keepalived]
      apparmor: [apparmor]
    extras:
      nfs: [nfs-common]
      nfs_server: [nfs-kernel-server]
      cifs: [cifs-utils]
      disks: [mdadm, xfsprogs]
      fio: [fio]
      links: [iperf3, iputils-ping, lldpd]
    names_checked_against: Debian's archive
    chrony_unit: chrony
    chrony_config: /etc/chrony/chrony.conf
    chrony_drift: /var/lib/chrony/chrony.drift
  debian-12: {<<: *debian, codename: bookworm}

  ubuntu-24.04: &ubuntu
    <<: *debian
    codename: noble
    installer: autoinstall
    keyring: /usr/share/keyrings/ubuntu-archive-keyring.gpg
    names_checked_against: null
  ubuntu-22.04: {<<: *ubuntu, codename: jammy}

  openeuler-24.03: &openeuler
    manager: dnf
    repositories: [OS, everything, update]
    packages:
      base: [chrony, conntrack-tools, ethtool, iproute, iptables, kmod, libseccomp, nftables, openssl]
      load_balancer: [haproxy, keepalived]
      apparmor: []
    extras:
      nfs: [nfs-utils]
      nfs_server: [nfs-utils]
      cifs: [cifs-utils]
      disks: [mdadm, xfsprogs]
      fio: [fio]
      links: [iperf3, iputils, lldpd]
    names_checked_against: the source package lists of openEuler's release management
    chrony_unit: chronyd
    chrony_config: /etc/chrony.conf
    chrony_drift: /var/lib/chrony/drift
  openeuler-22.03: *openeuler

  kylin-V10:
    <<: *openeuler
    repositories: [ks10-adv-os, ks10-adv-updates]
    names_checked_against: null
  kylin-V11:
    <<: *openeuler
    repositories: [ks11-adv-os, ks11-adv-updates]
    names_checked_against: null

  rocky-9:
    <<: *openeuler
    repositories: [baseos, appstream]
    packages:
      base: [chrony, conntrack-tools, ethtool, iproute, iptables-nft, kmod, libseccomp, nftables, openssl]
      load_balancer: [haproxy, keepalived]
      apparmor: []
    names_checked_against: null
