---
_addons_address: "{{ aictl_addresses[preflight_cluster.lead] }}"
# The inventory does not know that the cluster keeps a scheduler which the site does not name.
_addons_platform: "{{ preflight_cluster.kept_platform or aictl_platform }}"
_addons_tenancy: >-
  {{ query('ansible.builtin.file', *(query('ansible.builtin.fileglob', role_path ~ '/files/tenancy/*.yml') | sort))
     | map('from_yaml') | flatten(levels=1) }}
_addons_offer:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: offer, namespace: aictl-users}
  data:
    offer.json: "{{ _addons_platform.offer | to_json(sort_keys=true) }}"
