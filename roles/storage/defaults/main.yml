---
storage_wanted: "{{ aictl_host_storage }}"
