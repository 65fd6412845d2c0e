---
- name: Run the Calico half of the pod network role, with the manifest in a folder
  hosts: gpu01
  gather_facts: false
  vars:
    aictl_mirrors: ["file:///root/"]
    preflight_cluster: {lead: gpu01, exists: true}
    preflight_host: {architecture: amd64, interface: eth0}
    bundle_contents:
      files: {amd64: {calico: {calico: "{{ digest }}"}}}
  tasks:
    - name: Apply Calico
      ansible.builtin.import_role:
        name: aictl.cluster.pod_network
        tasks_from: calico.yml
      tags: [apply]

    - name: Compare as `plan` does
      tags: [compare]
      block:
        - name: Take the site for one with Calico
          ansible.builtin.set_fact:
            aictl_site: "{{ aictl_site | combine({'kubernetes': {'network': 'calico'}}, recursive=true) }}"

        - name: Compare from the pod network on
          aictl.cluster.run_drift_info:
            entered: [control_plane]
          check_mode: true
          register: drift

        - name: Say what was found
          ansible.builtin.debug:
            msg: "{{ 'it is the same' if 'pod_network' in drift.notes_by_stage else drift.stage ~ ': ' ~ drift.cause }}"
