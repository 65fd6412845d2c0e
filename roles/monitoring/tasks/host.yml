---
- name: Run the host's part of monitoring
  aictl.cluster.monitoring:
    programs: "{{ bundle_contents.files[preflight_host.architecture] }}"
    code: "{{ query('aictl.cluster.host_code', 'agent,monitoring_tool', '/usr/local/lib/aictl') }}"
    python: "{{ aictl_service_python }}"
    mirrors: "{{ aictl_mirrors }}"
