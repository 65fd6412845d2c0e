---
# Checking a blob reads all of it. `node add` leaves those that are served already to the next `apply`.
_bundle_is_served: "{{ preflight_operation | default('apply') == 'add' and preflight_host.manifest == bundle_contents.manifest }}"
_bundle_blobs: "{{ bundle_contents.extra_blobs if _bundle_is_served else bundle_contents.blobs }}"
