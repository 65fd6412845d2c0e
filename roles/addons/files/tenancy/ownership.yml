---
# Classmates share a namespace, and RBAC cannot tell whose an object is.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: aictl-ownership}
  spec:
    matchConstraints:
      resourceRules:
        - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE], scope: Namespaced}
    matchConditions:
      - name: by-a-user
        expression: "'system:serviceaccounts:aictl-users' in request.userInfo.groups"
    variables:
      - name: user
        expression: request.userInfo.username.split(':')[3]
      - name: manages
        expression: authorizer.group('aictl.cluster').resource('tenants').namespace(request.namespace).check('manage').allowed()
      - name: kind
        expression: "request.operation == 'DELETE' ? '' : request.kind.group + '/' + request.kind.kind"
      - name: owner
        expression: "(oldObject == null ? object : oldObject).metadata.?labels[?'aictl.cluster/owner'].orValue('')"
      - name: pods
        expression: >-
          variables.kind == '/Pod' ? [object] :
          variables.kind in ['batch/Job', 'apps/Deployment'] ? [object.spec.template] :
          variables.kind == 'batch.volcano.sh/Job' ? object.spec.tasks.map(task, task.template) : []
      - name: queue
        expression: "request.namespace == 'root' ? 'aictl-root' : request.namespace"
      - name: priorities
        expression: >-
          (variables.pods + (variables.kind == 'batch.volcano.sh/Job' ? [object] : []))
          .map(item, item.spec.?priorityClassName.orValue(''))
    validations:
      - expression: oldObject == null || variables.owner == variables.user || (object == null && variables.manages)
        messageExpression: "'it belongs to ' + (variables.owner == '' ? 'the tenant' : variables.owner) + ', not to you'"
        reason: Forbidden
      - expression: >-
          object == null ||
          ([object] + variables.pods).all(item, item.?metadata.?labels[?'aictl.cluster/owner'].orValue('') == variables.user)
        messageExpression: "'it must have the label aictl.cluster/owner=' + variables.user + ', and so must its pods'"
        reason: Forbidden
      - expression: >-
          variables.kind != '/Secret' || (object.metadata.name.startsWith(variables.user + '.') && object.type == 'Opaque')
        messageExpression: "'your Secrets must be Opaque, and be named ' + variables.user + '.SOMETHING'"
        reason: Forbidden
      - expression: >-
          variables.kind != '/Service' || (object.spec.type == 'ClusterIP' && !has(object.spec.externalIPs) &&
          object.metadata.name != 'mlflow' && object.spec.?selector[?'aictl.cluster/owner'].orValue('') == variables.user)
        message: a Service must be a ClusterIP with no external address, select by your own owner label, and not be named mlflow
        reason: Forbidden
      # A controller adopts the pods that its selector finds, and deletes the surplus.
      - expression: >-
          (variables.kind != 'batch/Job' || !object.spec.?manualSelector.orValue(false)) &&
          (variables.kind != '/Pod' || !has(object.metadata.ownerReferences)) &&
          (variables.kind != 'apps/Deployment' ||
          object.spec.selector.?matchLabels[?'aictl.cluster/owner'].orValue('') == variables.user)
        message: a controller may select only your own pods, by the label aictl.cluster/owner
        reason: Forbidden
      - expression: >-
          request.operation == 'DELETE' || variables.priorities.all(name, name in ['', 'aictl-low', 'aictl-medium'] ||
          (name in ['aictl-high', 'aictl-urgent'] && variables.manages))
        message: the priority must be aictl-low or aictl-medium; aictl-high and aictl-urgent are for the tenant's admins
        reason: Forbidden
      - expression: variables.kind != 'batch.volcano.sh/Job' || object.spec.?queue.orValue('') == variables.queue
        message: a job must go to the queue that has its tenant's name
        reason: Forbidden
      # Volcano copies these to the job's PodGroup. Some of them keep it from being displaced, or choose another queue.
      - expression: >-
          size(variables.pods) == 0 || ([object] + variables.pods).all(item,
          [item.?metadata.?labels.orValue({}), item.?metadata.?annotations.orValue({})].all(marks, marks.all(key,
          !key.contains('volcano.sh/') && key != 'scheduling.k8s.io/group-name' || key == 'scheduling.volcano.sh/group-min-member' ||
          (key == 'scheduling.volcano.sh/queue-name' && marks[key] == variables.queue))))
        message: of Volcano's labels and annotations, work may have only group-min-member, and the queue-name of its tenant
        reason: Forbidden

- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: aictl-ownership}
  spec:
    policyName: aictl-ownership
    validationActions: [Deny]
    matchResources:
      namespaceSelector:
        matchExpressions: [{key: aictl.cluster/tenant, operator: Exists}]
