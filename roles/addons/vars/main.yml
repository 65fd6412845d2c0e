---
_addons_address: "{{ aictl_addresses[preflight_cluster.lead] }}"
_addons_tenancy: >-
  {{ query('ansible.builtin.file', *(query('ansible.builtin.fileglob', role_path ~ '/files/tenancy/*.yml') | sort))
     | map('from_yaml') | flatten(levels=1) }}
_addons_offer:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: offer, namespace: aictl-users}
  data:
    offer.json: "{{ aictl_platform.offer | to_json(sort_keys=true) }}"
