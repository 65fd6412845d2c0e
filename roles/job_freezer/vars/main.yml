---
_job_freezer_code: "{{ lookup('aictl.cluster.host_code', 'freezer') }}"
_job_freezer_rights:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: aictl-freezer}
    rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: aictl-freezer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aictl-freezer}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}]
