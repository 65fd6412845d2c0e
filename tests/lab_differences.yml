---
# Where the lab differs from a real site, with the lab's value. `checks` are the tests of the real site's side.
# A version of `stable` or `unstable` is whatever that suite of Debian holds. Words in capitals vary from lab to lab.
- what: "`catalog`"
  why: Upstream's downloads and images need the internet. The lab makes its own from conda-forge's and Debian's builds.
  differences:
    catalog: CACHE/catalog.yml
  checks:
    - unit/bundle/test_official.py::test_a_bundle_is_built_through_mirrors_over_dropped_connections
    - unit/bundle/test_images.py::test_the_check_lists_all_that_is_missing_and_downloads_nothing

- what: "`ssh`"
  why: A `ProxyCommand` enters the lab's network namespace, and the hosts take the lab's key.
  differences:
    ssh.user: root
    ssh.port: 22
    ssh.jump: null
    ssh.key: lab/id_ed25519
    ssh.config: lab/ssh_config
    ssh.known_hosts: lab/known_hosts
  checks:
    - lab/test_access.py::test_main_job
    - lab/test_offline.py::test_bootstrap_takes_each_kind_of_host_and_spares_an_account

- what: "`web`"
  why: >-
    What the lab hands out names [this machine's loopback](#reaching-it). The site's own names would lead to its real cluster.
  differences:
    web.name: null
    web.certificate: null
    web.pages.domain: null
    web.pages.name: null
    web.forwarded.ADDRESS: LOOPBACK
  checks:
    - unit/site/test_web.py::test_with_no_web_section_users_get_the_sites_own_addresses

- what: No `time.servers` or `dns.servers`
  why: The lab's network has no uplink.
  differences:
    time.servers: []
    dns.servers: []
  checks:
    - lab/test_name_and_time_servers.py::test_chrony_and_the_pods_are_given_the_sites_servers

- what: "`system`, `bundle.package_sources`"
  why: >-
    A host is x86-64 unless `--arm` names it, and a container runs the machine's kernel.
    The shaped systems have their mirrors in the cache.
  differences:
    system.os: SYSTEM
    system.architecture: amd64
    system.kernel: KERNEL
    bundle.package_sources.SYSTEM: []
  checks:
    - unit/hosts/test_systems.py::test_each_system_gets_its_familys_packages
    - unit/bundle/test_apt.py::test_ubuntus_universe_is_read_and_a_name_that_is_nowhere_is_named
    - lab/test_arm64.py::test_the_services_run_on_arm64

- what: "`install`"
  why: An OS install listens in the lab's namespace, and writes to a serial console.
  differences:
    install.interface: switch
    install.namespace: aictl-ID
    install.kernel_arguments: [console=ttyS0]
  checks:
    - unit/onboard/test_os_install.py::test_kickstart_passes_ksvalidator
    - unit/onboard/test_os_install.py::test_autoinstall_passes_the_installers_schema

- what: "`accelerators`, and the cards' drivers"
  why: The cards are simulated, and so are the drivers. A lab with no cards installs none.
  differences:
    accelerators.simulated: true
    accelerators.install: false
    accelerators.ascend.folder: CACHE/ascend
    catalog.nvidia_drivers: the lab's own
    catalog.ascend_packages.apt: absent
  checks:
    - lab/test_real_driver.py::test_a_p100_host_gets_the_proprietary_module_and_no_success_without_a_card
    - unit/cards/test_rules.py::test_the_driver_follows_the_card
    - unit/cards/test_rules.py::test_ascends_installers_are_found_by_name

- what: "`kubernetes.network: bridge`"
  why: Calico's images cannot be made from those sources. [A stand-in](#network-policies) enforces NetworkPolicy.
  differences:
    kubernetes.network: bridge
    catalog.networks.calico: absent
    catalog.kubernetes.1.33.4.networks: absent
    catalog.kubernetes.1.34.3.networks: absent
  checks:
    - lab/test_calico.py::test_the_api_server_accepts_it_in_a_dry_run
    - lab/test_firewalld.py::test_another_host_reaches_a_pod_also_after_a_reload_and_a_reboot

- what: "`restrict_oom_score_adj`, `KubeletInUserNamespace`, `SystemVerification`, no `conntrack.maxPerCore`"
  why: Containers lack some of root's powers over the shared kernel, and must not change its conntrack table.
  differences:
    containerd.restrict_oom_score_adj: true
    kubernetes.kubelet.featureGates.KubeletInUserNamespace: true
    kubernetes.kube_proxy.conntrack.maxPerCore: 0
    kubernetes.ignore_preflight_errors: [SystemVerification, CoreDNSUnsupportedPlugins, CoreDNSMigration]
  checks:
    - lab/test_virtual_machine.py::test_from_bare_to_ready_and_through_a_reboot
    - lab/test_containerd.py::test_containerd_takes_every_setting_without_a_warning
    - lab/test_kubeadm_config.py::test_a_site_with_no_settings_leaves_kubeadm_its_checks_and_defaults

- what: No disk eviction or image clean-up, `preflight.min_free_gib`, and a small control plane reserve
  why: Every container sees the machine's whole disk, and the machine may have only two cores.
  differences:
    kubernetes.kubelet.evictionHard.nodefs.available: 0%
    kubernetes.kubelet.evictionHard.nodefs.inodesFree: 0%
    kubernetes.kubelet.evictionHard.imagefs.available: 0%
    kubernetes.kubelet.imageGCHighThresholdPercent: 100
    kubernetes.control_plane_reserve.cpu: 200m
    kubernetes.control_plane_reserve.memory: 512Mi
    preflight.min_free_gib: 2
  checks:
    - lab/test_virtual_machine.py::test_from_bare_to_ready_and_through_a_reboot
    - unit/cluster/test_preflight.py::test_a_fault_is_named_on_its_host_alone

- what: Only Kubernetes 1.33.4 and 1.34.3
  why: They are the catalog's releases that the lab can have from conda-forge.
  differences:
    catalog.kubernetes.1.33.13: absent
    catalog.kubernetes.1.35.8: absent
    catalog.kubernetes.1.36.4: absent
    catalog.kubernetes.1.36.5: absent
    catalog.kubernetes.1.37.3: absent
  checks:
    - unit/site/test_catalog.py::test_official_catalog_covers_both_architectures
    - unit/cluster/test_operations.py::test_the_route_takes_each_minor_release

- what: containerd, runc and the CNI plugins
  why: >-
    They are Debian's builds, of the same major release. Kubernetes 1.33.4 has containerd 1.7, and 1.34.3 has 2.
    With a Debian 12 host, runc is that system's.
  differences:
    catalog.kubernetes.1.33.4.containerd: stable
    catalog.kubernetes.1.34.3.containerd: unstable
    catalog.kubernetes.1.33.4.runc: unstable
    catalog.kubernetes.1.34.3.runc: unstable
    catalog.networks.bridge.cni-plugins: unstable
  checks:
    - lab/test_upstream_containerd.py::test_the_node_is_ready_on_it
    - lab/test_lab_catalog.py::test_each_program_is_of_the_major_release_that_a_real_site_gets

- what: etcd 3.5
  why: Debian has no 3.6. The upgrade to Kubernetes 1.34.3 moves etcd from Debian 13's patch release to unstable's.
  differences:
    catalog.kubernetes.1.33.4.etcd: stable-0
    catalog.kubernetes.1.34.3.etcd: unstable-0
  checks:
    - lab/test_kubeadm_config.py::test_the_official_catalog_has_the_images_that_kubeadm_asks_for
    - unit/cluster/test_etcd_source.py::test_its_json_gateway_has_every_route_and_field
    - unit/cluster/test_etcd_source.py::test_etcdutl_takes_every_option_of_a_restore

- what: CoreDNS 1.8.4, with `CoreDNSUnsupportedPlugins` and `CoreDNSMigration` ignored
  why: It is conda-forge's build. Its image drops the one option of kubeadm's Corefile that it does not know.
  differences:
    catalog.kubernetes.1.33.4.coredns: v1.8.4
    catalog.kubernetes.1.34.3.coredns: v1.8.4
  checks:
    - lab/test_kubeadm_config.py::test_the_official_catalog_has_the_images_that_kubeadm_asks_for

- what: Helm 3.19.0 only with an add-on, no crictl, no spare Python, and an image `lab.test/busybox:1`
  why: >-
    Helm is conda-forge's build. crictl is only for admins, and the hosts' Python is new enough.
    The image is for your own pods.
  differences:
    catalog.kubernetes.1.33.4.helm: absent
    catalog.kubernetes.1.34.3.helm: absent
    catalog.addons.gateway.helm: 3.19.0
    catalog.addons.registry.helm: 3.19.0
    catalog.addons.workspaces.helm: 3.19.0
    catalog.kubernetes.1.33.4.crictl: absent
    catalog.kubernetes.1.34.3.crictl: absent
    catalog.python: absent
    catalog.kubernetes.1.33.4.busybox: "1"
    catalog.kubernetes.1.34.3.busybox: "1"
  checks:
    - unit/bundle/test_official.py::test_a_bundle_is_built_through_mirrors_over_dropped_connections
    - lab/test_lab_catalog.py::test_each_program_is_of_the_major_release_that_a_real_site_gets
    - lab/test_hardened_host.py::test_a_newer_python_arrives_with_no_tar_and_no_gzip

- what: Prometheus, Alertmanager and the exporters; no Grafana
  why: They are Debian's builds, of the same major release. Debian has no Grafana.
  differences:
    catalog.addons.monitoring.prometheus: unstable
    catalog.addons.monitoring.alertmanager: stable
    catalog.addons.monitoring.node_exporter: stable
    catalog.addons.monitoring.snmp_exporter: stable
    catalog.addons.monitoring.grafana: absent
  checks:
    - lab/test_lab_catalog.py::test_each_program_is_of_the_major_release_that_a_real_site_gets
    - lab/campus/test_8_monitoring.py::test_top_and_every_dashboard_query_have_data

- what: The vendors' device plugins and exporters
  why: Stand-ins under the vendors' image names serve the simulated cards.
  differences:
    catalog.addons.nvidia.nvidia-device-plugin: the lab's own
    catalog.addons.nvidia-monitoring.nvidia-exporter: the lab's own
    catalog.addons.ascend.ascend-device-plugin: the lab's own
    catalog.addons.ascend.kubernetes: absent
    catalog.addons.ascend.tested_drivers: absent
    catalog.addons.ascend-monitoring.ascend-exporter: the lab's own
    catalog.addons.ascend-monitoring.kubernetes: absent
  checks:
    - lab/campus/test_4_real_plugin.py::test_it_serves_whole_cards_and_a_pod_sees_only_its_own
    - lab/campus/test_4_charts.py::test_nvidias_plugin_is_as_its_chart_would_run_it
    - lab/campus/test_4_charts.py::test_ascends_plugin_is_as_its_manifest_runs_it
    - lab/test_monitoring_configs.py::test_a_real_exporters_page_under_mig_gives_one_series

- what: An image of its own for `burnin`
  why: A real site takes the catalog's PyTorch, which cannot use simulated cards.
  differences:
    catalog.frameworks.burnin: the lab's own
  checks:
    - unit/cards/test_burn_in.py::test_the_official_catalog_can_test_every_host_of_the_examples
    - lab/test_all_reduce.py::test_it_sums_over_three_ranks_and_sees_one_wrong_value

- what: No Kueue, so the scheduler is `kubernetes`
  why: Nobody packages it. Its own test takes the program from a folder.
  differences:
    catalog.addons.kueue: absent
  checks:
    - lab/campus/test_6i_kueue.py::test_it_is_the_default_and_a_second_apply_changes_nothing
    - lab/test_upstream_registry.py::test_a_chart_that_helm_has_pushed_reaches_a_host_whole

- what: No Volcano and no HAMi
  why: Their images cannot be made from those sources.
  differences:
    catalog.addons.hami: absent
    catalog.addons.volcano: absent
  checks:
    - lab/campus/test_6_tenants.py::test_volcanos_chart_takes_aictls_values_and_its_crds_take_every_template
    - lab/campus/test_4_charts.py::test_hamis_chart_takes_aictls_values

- what: The teaching platform's images
  why: The lab builds some from Debian, conda-forge and PyPI, for CPUs. It has no other framework.
  differences:
    catalog.addons.gateway.nginx: the lab's own
    catalog.addons.registry.nginx: the lab's own
    catalog.addons.registry.registry: the lab's own
    catalog.addons.workspaces.hub: the lab's own
    catalog.addons.workspaces.code-server: the lab's own
    catalog.frameworks.notebook: the lab's own
    catalog.frameworks.pytorch: the lab's own
    catalog.frameworks.mlflow: the lab's own
    catalog.frameworks.llama-factory: the lab's own
    catalog.frameworks.llama-cpp: the lab's own
    catalog.frameworks.tensorflow: absent
    catalog.frameworks.paddle: absent
    catalog.frameworks.mindspore: absent
    catalog.frameworks.mxnet: absent
    catalog.frameworks.caffe: absent
    catalog.frameworks.vllm: absent
  checks:
    - unit/bundle/test_images.py::test_every_image_that_cannot_be_had_is_named_at_once
    - unit/site/test_compatibility.py::test_no_job_can_land_on_a_card_that_its_image_cannot_use
