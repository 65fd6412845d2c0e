---
# A round trip for each task and host costs far more than the work of a task that changes nothing. So the roles are
# compared first, in one SSH command for each host. The first stage that differs is entered alone, and the later ones
# are compared again. If many differ, all hosts go on from there to the end.
- name: Compare the hosts with the roles
  aictl.cluster.run_drift_info:
    entered: "{{ drift.entered | default([]) }}"
    # Where only the cluster differed, the hosts have just been compared to the end.
    kept: "{{ 'host_drift' if drift is defined and not drift.hosts_differ else omit }}"
  register: host_drift

- name: Compare the cluster with the roles
  aictl.cluster.run_drift_info:
    entered: "{{ drift.entered | default([]) }}"
    hosts: host_drift
  run_once: true
  register: drift

- name: Enter what differs
  ansible.builtin.include_tasks: enter.yml
  when: drift.stages | length > 0
