---
- name: Wait for the jobs on the cards
  ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: drain.yml}
  vars:
    maintenance_reason: cards
    maintenance_cards: {spared: []}

- name: Run the all-reduce
  aictl.cluster.kube_burnin:
    address: "{{ _device_plugins_address }}"
    nodes: "{{ _device_plugins_cards }}"
    burnin: {limit: "{{ aictl_request.burnin_limit }}", new_baseline: "{{ aictl_request.new_baseline }}"}
  delegate_to: "{{ _device_plugins_host }}"
  run_once: true
  register: _device_plugins_burnt

- name: Judge the result
  ansible.builtin.fail:
    msg: "{{ _device_plugins_burnt.shortfalls[inventory_hostname] }}"
  when: inventory_hostname in _device_plugins_burnt.shortfalls
