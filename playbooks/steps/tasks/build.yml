---
# The stages of `apply`, in order. Each includes one role, and has a name of its own in `_stage`; see compare.yml.
- name: Claim the hosts
  ansible.builtin.include_role: {name: aictl.cluster.preflight, tasks_from: claim.yml}
  vars: {_stage: claim}

- name: Guard the hosts
  ansible.builtin.include_role: {name: aictl.cluster.host_guards}
  vars: {_stage: guards}

- name: Serve the bundle
  ansible.builtin.include_role: {name: aictl.cluster.bundle, tasks_from: serve.yml}
  vars: {_stage: bundle}
  when: "'control' in aictl_roles"

- name: Begin with the packages
  ansible.builtin.include_role: {name: aictl.cluster.host_base, tasks_from: begin.yml}
  vars: {_stage: early_packages}
  when: preflight_cluster.membership[inventory_hostname] == 'none'

- name: Prefetch while the packages install
  ansible.builtin.import_tasks: prefetch.yml

- name: Prepare the hosts
  ansible.builtin.import_tasks: prepare_host.yml

- name: Create the cluster
  ansible.builtin.include_role: {name: aictl.cluster.kubeadm}
  vars: {_stage: control_plane}

- name: Set up the pod network
  ansible.builtin.include_role: {name: aictl.cluster.pod_network}
  vars: {_stage: pod_network}

- name: Follow the images' pins
  ansible.builtin.include_role: {name: aictl.cluster.containerd, tasks_from: images.yml}
  vars: {_stage: images}
  when: preflight_cluster.exists

# After the pod network, so that each host is Ready as soon as it has joined.
- name: Join hosts
  ansible.builtin.include_role: {name: aictl.cluster.kubeadm, tasks_from: join.yml}
  vars: {_stage: join}
  when: preflight_cluster.joining | length > 0

# Their pods start while the next stages run.
- name: Run the device plugins
  ansible.builtin.include_role: {name: aictl.cluster.device_plugins}
  vars: {_stage: device_plugins}

- name: Set up the daily upkeep
  ansible.builtin.include_role: {name: aictl.cluster.kubeadm, tasks_from: upkeep.yml}
  vars: {_stage: upkeep}
  when: "'control' in aictl_roles"

- name: Encrypt the Secrets
  ansible.builtin.include_role: {name: aictl.cluster.kubeadm, tasks_from: encrypt.yml}
  vars: {_stage: encryption}
  when: "'control' in aictl_roles and preflight_cluster.encryption.is_due"

- name: Give the daily backups a passphrase
  ansible.builtin.include_role: {name: aictl.cluster.backup, tasks_from: passphrase.yml}
  vars: {_stage: passphrase}
  when: "'control' in aictl_roles and preflight_cluster.backups_lack_passphrase and not ansible_check_mode"

- name: Finish the nodes
  ansible.builtin.import_tasks: finish_node.yml

- name: Run the platform
  ansible.builtin.include_role: {name: aictl.cluster.addons}
  vars: {_stage: addons}
  when: aictl_platform | length > 0

- name: Bring the tenants up to date
  ansible.builtin.include_role: {name: aictl.cluster.addons, tasks_from: tenants.yml}
  vars: {_stage: tenants}
  when: preflight_cluster.exists

- name: Monitor the cluster
  ansible.builtin.include_role: {name: aictl.cluster.monitoring}
  vars: {_stage: monitoring}
  when: aictl_monitoring.enabled or preflight_cluster.is_monitored
