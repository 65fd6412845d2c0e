---
# A ResourceQuota limits only what it names, and kubelet takes a limit of zero for none.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: aictl-resources}
  spec:
    matchConstraints:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    variables:
      - name: containers
        expression: dyn(object.spec.containers + object.spec.?initContainers.orValue([]))
      # In JSON, where only a key can stand between bare quotes and before a colon.
      - name: record
        expression: namespaceObject.metadata.annotations['aictl.cluster/record']
      # The last three only size one of HAMi's shares, which has a quota.
      - name: usual
        expression: >-
          ['cpu', 'memory', 'ephemeral-storage', 'nvidia.com/gpumem', 'nvidia.com/gpumem-percentage', 'nvidia.com/gpucores']
      # Only cpu, memory and ephemeral-storage can be asked for without a limit.
      - name: ungiven
        expression: >-
          variables.containers.map(c, c.?resources.?limits.orValue({}).filter(key, !(key in variables.usual) &&
          string(c.resources.limits[key]) != '0' && !variables.record.contains('"' + key + '": "'))).filter(keys, size(keys) > 0)
    validations:
      - expression: size(variables.ungiven) == 0
        messageExpression: "'the tenant has no quota of ' + string(variables.ungiven[0][0]) + '. Ask its admin for one'"
        message: the tenant has no quota of a resource that this pod asks for
        reason: Forbidden
      - expression: >-
          variables.containers.all(c, ['cpu', 'memory'].all(key,
          quantity(string(c.?resources.?limits[?key].orValue('0'))).isGreaterThan(quantity('0'))) &&
          quantity(string(c.resources.limits[?'ephemeral-storage'].orValue('1'))).isGreaterThan(quantity('0')))
        message: the limits of cpu, memory and ephemeral-storage must be more than zero
        reason: Forbidden
      # HAMi would give it all of a card's memory, and the quota would count none.
      - expression: >-
          !variables.record.contains('"nvidia.com/gpumem": "') || variables.containers.all(c,
          string(c.?resources.?limits[?'nvidia.com/vgpu'].orValue('0')) == '0' ||
          string(c.resources.limits[?'nvidia.com/gpumem'].orValue('0')) != '0')
        message: say how much of the card's memory it needs, with --card-memory or as the limit nvidia.com/gpumem
        reason: Forbidden
      - expression: "!has(dyn(object.spec).resources) && !has(dyn(object.spec).resourceClaims)"
        message: ask for resources in each container's resources.limits, and not for the whole pod or by a ResourceClaim
        reason: Forbidden

- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: aictl-resources}
  spec:
    policyName: aictl-resources
    validationActions: [Deny]
    matchResources:
      namespaceSelector:
        matchExpressions: [{key: aictl.cluster/tenant, operator: Exists}]
