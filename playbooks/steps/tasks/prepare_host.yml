---
# From a claimed host to one that kubeadm can run on: for `apply`, `node add` and `node replace`.
- name: Set up the base
  ansible.builtin.include_role: {name: aictl.cluster.host_base}
  vars: {_stage: base}

- name: Balance the API
  ansible.builtin.include_role: {name: aictl.cluster.load_balancer}
  vars: {_stage: load_balancer}
  when: aictl_balances

- name: Install the cards' drivers
  ansible.builtin.include_role: {name: aictl.cluster.card_drivers}
  vars: {_stage: drivers}
  when: aictl_cards | length > 0

- name: Set up the storage
  ansible.builtin.include_role: {name: aictl.cluster.storage}
  vars: {_stage: storage}
  when: aictl_host_storage | length > 0 or preflight_host.has_mounts

- name: Watch the links
  ansible.builtin.include_role: {name: aictl.cluster.host_network}
  vars: {_stage: links}
  when: aictl_interfaces | length > 0

- name: Run containerd
  ansible.builtin.include_role: {name: aictl.cluster.containerd}
  vars: {_stage: containerd}

- name: Set up kubelet
  ansible.builtin.include_role: {name: aictl.cluster.kubelet}
  vars: {_stage: kubelet}
