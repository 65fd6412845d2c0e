---
- name: Run the cards' exporters
  aictl.cluster.kube_objects:
    address: "{{ aictl_addresses[_monitoring_helper] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    name: monitoring's rights, and the cards' exporters
    objects: "{{ lookup('aictl.cluster.template', 'objects.yml.j2') | from_yaml_all | select }}"
  when: aictl_monitoring.enabled
  delegate_to: "{{ _monitoring_helper }}"
  run_once: true

- name: Stop the cards' exporters
  aictl.cluster.kube_absent:
    address: "{{ aictl_addresses[_monitoring_helper] }}"
    selector: app.kubernetes.io/part-of=aictl-monitoring
    kinds: [daemonsets, configmaps, clusterrolebindings, clusterroles]
  when: preflight_cluster.exists and not aictl_monitoring.enabled
  delegate_to: "{{ _monitoring_helper }}"
  run_once: true

- name: Watch the host
  ansible.builtin.import_tasks: host.yml
