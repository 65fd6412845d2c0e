---
requires_ansible: ">=2.19.3,<2.23"

plugin_routing:
  modules:
    # These may be the first that a run asks of a host.
    backup_info: {action_plugin: aictl.cluster.first_contact}
    card_info: {action_plugin: aictl.cluster.first_contact}
    host_diagnostics_info: {action_plugin: aictl.cluster.first_contact}
    host_hardware_info: {action_plugin: aictl.cluster.first_contact}
    host_health_info: {action_plugin: aictl.cluster.first_contact}
    host_log_info: {action_plugin: aictl.cluster.first_contact}
    host_version_info: {action_plugin: aictl.cluster.first_contact}
    kubeadm_certificate_info: {action_plugin: aictl.cluster.first_contact}
    network_link_info: {action_plugin: aictl.cluster.first_contact}
    package_source_info: {action_plugin: aictl.cluster.first_contact}
    storage_disk_info: {action_plugin: aictl.cluster.first_contact}
    # These hold a safety gate, whose refusal sets the run's exit status.
    drill_outage: {action_plugin: aictl.cluster.gate}
    etcd_member_remove: {action_plugin: aictl.cluster.gate}
    kube_assert_dead: {action_plugin: aictl.cluster.gate}
    kube_assert_no_pvcs: {action_plugin: aictl.cluster.gate}
    kube_cordon: {action_plugin: aictl.cluster.gate}
    kube_drain: {action_plugin: aictl.cluster.gate}
    kube_job_info: {action_plugin: aictl.cluster.gate}
    maintenance_begin: {action_plugin: aictl.cluster.gate}
    storage_assert_unused: {action_plugin: aictl.cluster.gate}
    storage_benchmark: {action_plugin: aictl.cluster.gate}
    storage_local_disks: {action_plugin: aictl.cluster.gate}
