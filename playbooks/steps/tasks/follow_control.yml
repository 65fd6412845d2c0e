---
- name: Ask them before kubelet starts
  ansible.builtin.include_role: {name: aictl.cluster.preflight, tasks_from: mark.yml}

- name: Let them through the firewall
  ansible.builtin.include_role: {name: aictl.cluster.host_guards}

- name: Ask them for the time
  ansible.builtin.include_role: {name: aictl.cluster.host_base, tasks_from: time_peers.yml}

- name: Pull images from them
  ansible.builtin.include_role: {name: aictl.cluster.containerd, tasks_from: mirrors.yml}

- name: Balance over them
  ansible.builtin.include_role: {name: aictl.cluster.load_balancer}
  when: aictl_balances
