---
- name: Keep what tenants share
  aictl.cluster.kube_objects:
    address: "{{ _addons_address }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    name: the tenants' roles and policies
    objects: "{{ _addons_tenancy }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true

- name: Run the add-ons
  aictl.cluster.platform_addons:
    address: "{{ _addons_address }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    releases: "{{ _addons_platform.releases }}"
    charts: "{{ lookup('aictl.cluster.charts', role_path ~ '/files/charts') }}"
    downloads: "{{ bundle_contents.files.values() | first }}"
    images: "{{ bundle_contents.images }}"
    mirrors: "{{ aictl_mirrors }}"
    share: "{{ aictl_platform.offer.root }}"
    timeout: "{{ addons_timeout }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  register: addons_found

# The last condition lets a site that lists none any more lose them, and costs other sites no task.
- name: Keep the Python packages
  aictl.cluster.platform_packages:
    share: "{{ aictl_platform.offer.root }}"
    wheels: "{{ bundle_contents.wheels }}"
    pip_index: "{{ aictl_site.platform.pip_index }}"
    mirrors: "{{ aictl_mirrors }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  when: >-
    bundle_contents.wheels | length > 0 or aictl_site.platform.pip_index is not none or addons_found.has_site_packages

# Last, so that nothing is offered before it runs.
- name: Tell the users what there is
  aictl.cluster.kube_objects:
    address: "{{ _addons_address }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    name: the list of add-ons and images
    objects: ["{{ _addons_offer }}"]
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
