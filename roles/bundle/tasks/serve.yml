---
- name: Give the server its key
  aictl.cluster.bundle_key:
    address: "{{ aictl_address }}"
  register: bundle_key

- name: Run the file server and registry
  aictl.cluster.host_component:
    unit: aictl-bundle
    code: "{{ lookup('aictl.cluster.host_code', 'bundle_server') }}"
    files:
      - path: /usr/local/lib/systemd/system/aictl-bundle.service
        content: "{{ lookup('aictl.cluster.template', 'aictl-bundle.service.j2') }}"
  when: not preflight_cluster.targets or inventory_hostname in preflight_cluster.targets or bundle_key is changed

# The controller's link is often the slowest, so the bundle crosses it once.
- name: Upload the bundle
  aictl.cluster.bundle_store:
    manifest: "{{ bundle_contents.manifest }}"
    blobs: "{{ _bundle_blobs }}"
    prune: "{{ bundle_contents.for_every_host }}"
  when: inventory_hostname == preflight_cluster.lead
  any_errors_fatal: true

- name: Copy the bundle to the other control hosts
  aictl.cluster.bundle_store:
    manifest: "{{ bundle_contents.manifest }}"
    blobs: "{{ _bundle_blobs }}"
    prune: "{{ bundle_contents.for_every_host }}"
    mirrors: ["http://{{ aictl_addresses[preflight_cluster.lead] }}:{{ bundle_port }}/files/"]
  when: inventory_hostname != preflight_cluster.lead
