---
# From a host that has joined to one that takes jobs: for `apply`, `node add` and `node replace`.
- name: Finish the nodes
  ansible.builtin.include_role: {name: aictl.cluster.nodes}
  vars: {_stage: nodes}

- name: Guard against jobs that run twice
  ansible.builtin.include_role: {name: aictl.cluster.job_freezer}
  vars: {_stage: freezer}

- name: Verify the cards
  ansible.builtin.include_role: {name: aictl.cluster.device_plugins, tasks_from: verify.yml}
  vars: {_stage: cards}

- name: Offer the storage
  ansible.builtin.include_role: {name: aictl.cluster.storage, tasks_from: volumes.yml}
  vars: {_stage: volumes}
  when: aictl_host_storage | length > 0 or preflight_host.has_mounts
