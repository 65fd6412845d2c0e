---
# Before any node is Ready, or both replicas would land on the first.
- name: Spread DNS
  ansible.builtin.import_tasks: dns.yml

- name: Set up Calico
  ansible.builtin.import_tasks: calico.yml
  when: aictl_site.kubernetes.network == 'calico'

- name: Set up the bridge
  ansible.builtin.import_tasks: bridge.yml
  when: aictl_site.kubernetes.network == 'bridge'
