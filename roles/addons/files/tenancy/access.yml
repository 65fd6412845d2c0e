---
# What all tenants share. Both `apply` and the tenant commands keep it, so a site with no add-ons can have tenants.
- apiVersion: v1
  kind: Namespace
  metadata: {name: aictl-users}

# `medium` is the priority of a pod that names none, so that it displaces nobody's.
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: aictl-low}, value: -100}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: aictl-medium}, value: 0}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: aictl-high}, value: 100}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: aictl-urgent}, value: 200}

# The tenancy service narrows these reads to a user's own pods and workloads, but for a tenant's admins.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-viewer}
  rules:
    - &read-core
      apiGroups: [""]
      resources: [namespaces, pods, pods/log, events, services, persistentvolumeclaims, resourcequotas, limitranges]
      verbs: [get, list, watch]
    - &read-work
      apiGroups: [apps, batch, batch.volcano.sh]
      resources: [deployments, replicasets, jobs]
      verbs: [get, list, watch]
    - &read-summaries
      apiGroups: [tenancy.aictl.cluster]
      resources: [podsummaries, jobsummaries, volcanojobsummaries, deploymentsummaries, waits]
      verbs: [list]
    # The file service decides by each user's role.
    - &use-files
      apiGroups: [tenancy.aictl.cluster]
      resources: [files/proxy]
      verbs: [create]

# No role reads a Secret or changes a pod. The policy aictl-ownership keeps each user to their own objects.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-member}
  rules:
    - *read-core
    - *read-work
    - *read-summaries
    - *use-files
    - &write-core
      apiGroups: [""]
      resources: [pods, services, secrets, persistentvolumeclaims]
      verbs: [create, delete]
    - &replace-secrets
      apiGroups: [""]
      resources: [secrets]
      verbs: [update]
    - &write-work
      apiGroups: [apps, batch, batch.volcano.sh]
      resources: [deployments, jobs]
      verbs: [create, update, patch, delete]

- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-admin}
  rules:
    - *read-core
    - *read-work
    - *read-summaries
    - *use-files
    - *write-core
    - *replace-secrets
    - *write-work
    - {apiGroups: [aictl.cluster], resources: [tenants], verbs: [manage]}

# The registry lets in whoever may read a tenant's quota.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-puller}
  rules: [{apiGroups: [""], resources: [resourcequotas], verbs: [list]}]

- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-hub}
  rules:
    - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
    - {apiGroups: [""], resources: [events], verbs: [get, list, watch]}
    - {apiGroups: [""], resources: [namespaces], verbs: [get]}
    - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
    - {apiGroups: [tenancy.aictl.cluster], resources: [waits], verbs: [list]}

# MLflow's guard finds out whose pod is calling.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-mlflow}
  rules:
    - {apiGroups: [""], resources: [pods], verbs: [list]}
    - {apiGroups: [""], resources: [namespaces], verbs: [get]}
    - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], resourceNames: [aictl-admin], verbs: [get]}

# A job is checked against the nodes before it is submitted. Of the memberships, each user gets only their own.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: aictl-user}
  rules:
    - {apiGroups: [""], resources: [nodes], verbs: [list]}
    - {apiGroups: [tenancy.aictl.cluster], resources: [memberships], verbs: [list]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: aictl-user}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aictl-user}
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:aictl-users"}]

- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: offer, namespace: aictl-users}
  rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [offer], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: offer, namespace: aictl-users}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: offer}
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts"}]
