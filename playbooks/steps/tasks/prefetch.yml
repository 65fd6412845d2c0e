---
# Only for speed: on a new host, these downloads run while its packages install. prepare_host.yml then finds them done.
- name: Wait for the disk tools
  ansible.builtin.include_role: {name: aictl.cluster.host_base, tasks_from: packages.yml}
  vars: {_stage: early_disk_tools}
  when: &has_disks
    - &is_new preflight_cluster.membership[inventory_hostname] == 'none' and not ansible_check_mode
    - aictl_host_storage.disks | default(none) is truthy

- name: Give containerd its disks
  ansible.builtin.include_role: {name: aictl.cluster.storage, tasks_from: disks.yml}
  vars: {_stage: early_disks}
  when: *has_disks

- name: Run containerd
  ansible.builtin.include_role: {name: aictl.cluster.containerd}
  vars: {_stage: early_containerd}
  when: *is_new

- name: Set up kubelet
  ansible.builtin.include_role: {name: aictl.cluster.kubelet}
  vars: {_stage: early_kubelet}
  when: *is_new

- name: Prefetch images
  ansible.builtin.include_role: {name: aictl.cluster.kubeadm, tasks_from: images.yml}
  vars: {_stage: early_images}
  when:
    - *is_new
    # The other control hosts of a new cluster pull theirs while they wait for their turn.
    - preflight_cluster.exists or 'control' not in aictl_roles or inventory_hostname == preflight_cluster.lead
