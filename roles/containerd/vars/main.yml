---
_containerd_bundle: "{{ bundle_contents.files[preflight_host.architecture] }}"
_containerd_binaries: >-
  {{ _containerd_bundle.containerd | aictl.cluster.executables('/usr/local/bin')
     + _containerd_bundle.runc | aictl.cluster.executables('/usr/local/sbin', restart=false) }}
_containerd_runtimes: "{{ {'runc': '/usr/local/sbin/runc'} | combine(containerd_runtimes) }}"
_containerd_guard_folder: /usr/local/lib/aictl/runtimes
_containerd_guard_code: "{{ lookup('aictl.cluster.host_code', 'runtime_guard') }}"
_containerd_guards: "{{ lookup('aictl.cluster.template', 'guards.yml.j2') | from_yaml }}"
# By address, each as it came over SSH. A control host that does not answer keeps the one that is pinned.
_containerd_surveys: "{{ groups.aictl_control | map('extract', hostvars, 'preflight_host') | select('defined') }}"
_containerd_certificates: >-
  {{ preflight_host.pinned_certificates | default({})
     | combine(_containerd_surveys | map(attribute='pinned_certificates', default={}))
     | combine(_containerd_surveys | map(attribute='bundle_certificate', default={}))
     | combine(groups.aictl_control | map('extract', hostvars, ['bundle_key', 'certificate']) | select('defined')) }}
_containerd_pins: /etc/containerd/certs.d/_default/control-hosts.pem
# containerd reads these at each pull.
_containerd_mirrors:
  - path: "{{ _containerd_pins }}"
    content: "{{ lookup('aictl.cluster.template', 'control-hosts.pem.j2') }}"
    restart: false
  - path: /etc/containerd/certs.d/_default/hosts.toml
    content: "{{ lookup('aictl.cluster.template', 'hosts.toml.j2') }}"
    restart: false
_containerd_registry:
  path: "/etc/containerd/certs.d/{{ aictl_platform.registry }}/hosts.toml"
  content: |
    # Managed by aictl.
    server = "https://{{ aictl_platform.registry }}"
    ca = "/etc/kubernetes/pki/ca.crt"

    # containerd 1.7 ignores a file that lacks this table.
    [host]
  restart: false
_containerd_registries: "{{ [_containerd_registry] if aictl_platform.registry | default(none) else [] }}"
_containerd_settings:
  - path: /etc/containerd/config.toml
    content: "{{ lookup('aictl.cluster.template', 'config.toml.j2') }}"
  - path: /etc/crictl.yaml
    content: "runtime-endpoint: unix:///run/containerd/containerd.sock\n"
    restart: false
  - path: /usr/local/lib/aictl/regroup.sh
    content: "{{ lookup('ansible.builtin.file', 'regroup.sh', rstrip=false) }}"
    restart: false
  - path: /usr/local/lib/systemd/system/containerd.service
    content: "{{ lookup('ansible.builtin.file', 'containerd.service', rstrip=false) }}"
