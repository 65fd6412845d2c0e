---
# The hosts' service aictl-quotas keeps its accounts here. Login and storage hosts read them.
- apiVersion: v1
  kind: Namespace
  metadata: {name: aictl-quotas}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: accounts, namespace: aictl-quotas}
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [list, watch]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: accounts, namespace: aictl-quotas}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accounts}
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}]

# That service notes on a tenant's namespace who and what is over a limit. It also ends a cleanup that writes.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: aictl-disk}
  spec:
    matchConstraints:
      resourceRules:
        - {apiGroups: [""], apiVersions: [v1], resources: [pods, persistentvolumeclaims, secrets], operations: [CREATE]}
        - {apiGroups: [apps, batch, batch.volcano.sh], apiVersions: ["*"], resources: [deployments, jobs], operations: [CREATE]}
    variables:
      - name: notes
        expression: namespaceObject.metadata.annotations
      - name: owner
        expression: object.metadata.?labels[?'aictl.cluster/owner'].orValue('')
      - name: kind
        expression: request.kind.group + '/' + request.kind.kind
      - name: pods
        expression: >-
          variables.kind == '/Pod' ? [object] :
          variables.kind in ['batch/Job', 'apps/Deployment'] ? [object.spec.template] :
          variables.kind == 'batch.volcano.sh/Job' ? object.spec.tasks.map(task, task.template) : []
      - name: isCleanup
        expression: >-
          variables.pods.all(pod, (pod.?metadata.?labels[?'aictl.cluster/kind'].orValue('') == 'workspace' ||
          pod.?metadata.?labels[?'aictl.cluster/name'].orValue('') == 'cleanup') &&
          pod.spec.containers.all(c, c.?resources.?limits.orValue({}).all(key, !key.contains('/'))))
      - name: mayCleanUp
        expression: "variables.isCleanup ? variables.notes[?'full.aictl.cluster/cleanup'].orValue('').split(' ') : []"
      - name: fullClaims
        expression: variables.notes[?'full.aictl.cluster/claims'].orValue('').split(' ')
      - name: closedClaims
        expression: >-
          variables.pods.map(pod, pod.spec.?volumes.orValue([])
          .filter(v, has(v.persistentVolumeClaim) && !v.persistentVolumeClaim.?readOnly.orValue(false))
          .map(v, string(v.persistentVolumeClaim.claimName))
          .filter(name, name in variables.fullClaims && !(('claim/' + name) in variables.mayCleanUp)))
          .filter(names, size(names) > 0)
    validations:
      - expression: >-
          size(variables.pods) == 0 || !(('disk.aictl.cluster/' + variables.owner) in variables.notes) ||
          ('user/' + variables.owner) in variables.mayCleanUp
        messageExpression: variables.notes['disk.aictl.cluster/' + variables.owner]
        reason: Forbidden
      - expression: "!('full.aictl.cluster/claims' in variables.notes) || size(variables.closedClaims) == 0"
        messageExpression: >-
          'the claim ' + variables.closedClaims[0][0] + ' holds more than it asked for, or than its disk has room for. ' +
          'Use it with readOnly, or wait a minute and delete files from a pod with no card and the label aictl.cluster/name=cleanup'
        reason: Forbidden
      - expression: variables.kind != '/PersistentVolumeClaim' || variables.owner == '' || !('full.aictl.cluster/volumes' in variables.notes)
        messageExpression: variables.notes['full.aictl.cluster/volumes']
        reason: Forbidden
      # The registry asks whether a user may push by a dry run of this Secret.
      - expression: >-
          variables.kind != '/Secret' || object.metadata.?name.orValue('') != variables.owner + '.push' ||
          !(('images.aictl.cluster/' + variables.owner) in variables.notes)
        messageExpression: variables.notes['images.aictl.cluster/' + variables.owner]
        reason: Forbidden

- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: aictl-disk}
  spec:
    policyName: aictl-disk
    validationActions: [Deny]
    matchResources:
      namespaceSelector:
        matchExpressions: [{key: aictl.cluster/tenant, operator: Exists}]
