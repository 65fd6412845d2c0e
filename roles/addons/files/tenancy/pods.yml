---
# What Pod Security leaves open. A pod with no owner can only come from the cluster's admin, and is held to less.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: aictl-pods}
  spec:
    matchConstraints:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    variables:
      - name: owner
        expression: object.metadata.?labels[?'aictl.cluster/owner'].orValue('')
      - name: uid
        expression: namespaceObject.metadata.annotations[?('uid.aictl.cluster/' + variables.owner)].orValue('none')
      - name: gid
        expression: int(namespaceObject.metadata.annotations['aictl.cluster/gid'])
      - name: registry
        expression: namespaceObject.metadata.annotations[?'aictl.cluster/registry'].orValue('none')
      - name: containers
        expression: dyn(object.spec.containers + object.spec.?initContainers.orValue([]))
      - name: hostVariables
        expression: >-
          ['MOUNT_BY_RUNTIME_FOR_DP', 'ASCEND_RUNTIME_MOUNTS', 'ASCEND_VNPU_SPECS', 'host_snapshot_path', 'NVIDIA_GDRCOPY', 'NVIDIA_GDS',
          'NVIDIA_IMEX_CHANNELS', 'NVIDIA_MIG_CONFIG_DEVICES', 'NVIDIA_MIG_MONITOR_DEVICES', 'NVIDIA_MOFED', 'NVIDIA_NVSWITCH']
      - name: volumes
        expression: object.spec.?volumes.orValue([])
      - name: claims
        expression: >-
          ['files', 'aictl-homes'].map(claim, variables.volumes.filter(v, v.?persistentVolumeClaim.?claimName.orValue('') == claim)
          .map(v, string(v.name)))
      - name: home
        expression: variables.owner + '.' + variables.uid
      - name: secrets
        expression: >-
          variables.volumes.filter(v, has(v.secret)).map(v, [dyn(v.secret.secretName)]) +
          variables.volumes.filter(v, has(v.projected)).map(v, v.projected.sources.filter(s, has(s.secret)).map(s, dyn(s.secret.name))) +
          variables.containers.map(c, c.?env.orValue([]).filter(e, e.?valueFrom.?secretKeyRef.hasValue())
          .map(e, dyn(e.valueFrom.secretKeyRef.name)))
    validations:
      - expression: >-
          variables.containers.all(c, c.?env.orValue([]).all(e, !(e.name in ['NVIDIA_VISIBLE_DEVICES', 'ASCEND_VISIBLE_DEVICES']) ||
          (!has(e.valueFrom) && e.?value.orValue('') in ['', 'void'])))
        message: NVIDIA_VISIBLE_DEVICES and ASCEND_VISIBLE_DEVICES cannot choose cards. Ask for cards under resources.limits
        reason: Forbidden
      - expression: object.metadata.?annotations.orValue({}).all(key, !key.startsWith('cdi.k8s.io/'))
        message: annotations cannot choose cards. Ask for cards under resources.limits
        reason: Forbidden
      # The hosts' runtime guard drops these, also from an image. Stored jobs of the first release set the first to "false".
      - expression: >-
          variables.owner == '' || variables.containers.all(c, c.?env.orValue([]).all(e,
          (e.name == 'MOUNT_BY_RUNTIME_FOR_DP' && e.?value.orValue('') == 'false') || !(e.name.trim() in variables.hostVariables)))
        messageExpression: "'a container may set none of these, which ask for more of the host: ' + variables.hostVariables.join(', ')"
        reason: Forbidden
      # NVIDIA's runtime obeys the image's own variables. Only HAMi's shares need it, and HAMi overrides those.
      - expression: >-
          object.spec.?runtimeClassName.orValue('') != 'nvidia' ||
          variables.containers.all(c, string(c.?resources.?limits[?'nvidia.com/vgpu'].orValue('0')) != '0')
        message: the runtime class nvidia is only for containers that ask for nvidia.com/vgpu. Cards need no runtime class
        reason: Forbidden
      # Another class may lead to a runtime that has no guard, or be a second name of NVIDIA's.
      - expression: variables.owner == '' || object.spec.?runtimeClassName.orValue('') in ['', 'ascend', 'nvidia']
        message: that runtime class is not for tenants. Cards need no runtime class
        reason: Forbidden
      # Ascend's runtime runs every pod on its nodes, and obeys the image's variable too, unless the pod overrides it.
      - expression: >-
          variables.owner == '' || variables.containers.all(c, !has(c.envFrom) &&
          (c.?resources.?limits.orValue({}).exists(key, key.startsWith('huawei.com/') && string(c.resources.limits[key]) != '0') ||
          c.?env.orValue([]).exists(e, e.name == 'ASCEND_VISIBLE_DEVICES')))
        message: >-
          so that no image takes cards unasked, each container must set ASCEND_VISIBLE_DEVICES to "" unless it asks for
          Ascend cards, and have no envFrom
        reason: Forbidden
      - expression: >-
          variables.owner == '' || (
          string(object.spec.?securityContext.?runAsUser.orValue(0)) == variables.uid &&
          object.spec.?securityContext.?runAsGroup.orValue(0) == variables.gid &&
          object.spec.securityContext.?fsGroup.orValue(variables.gid) == variables.gid &&
          object.spec.securityContext.?supplementalGroups.orValue([]).all(group, group == variables.gid) &&
          variables.containers.all(c, string(c.?securityContext.?runAsUser.orValue(variables.uid)) == variables.uid &&
          c.?securityContext.?runAsGroup.orValue(variables.gid) == variables.gid))
        messageExpression: >-
          'a pod of ' + variables.owner + ' must have securityContext.runAsUser ' + variables.uid + ' and runAsGroup ' +
          string(variables.gid) + ', and no other user or group'
        reason: Forbidden
      - expression: >-
          variables.owner in ['', 'aictl-tenant'] || (object.spec.?serviceAccountName.orValue('default') == 'default' &&
          variables.secrets.all(names, names.all(name, name.startsWith(variables.owner + '.'))))
        messageExpression: "'a pod may use only the default service account, and Secrets named ' + variables.owner + '.SOMETHING'"
        reason: Forbidden
      - expression: >-
          variables.owner == '' || variables.volumes.all(v, !has(v.csi) && (!has(v.persistentVolumeClaim) ||
          !(v.persistentVolumeClaim.claimName in ['cache', 'public']) || v.persistentVolumeClaim.?readOnly.orValue(false)))
        message: the claims cache and public must be used with readOnly, and inline CSI volumes are not allowed
        reason: Forbidden
      # kubelet opens a subPath as root, past the permissions of the folders above it, and follows links within the volume.
      - expression: >-
          variables.owner in ['', 'aictl-tenant'] || variables.containers.all(c, c.?volumeMounts.orValue([]).all(m,
          (!(m.name in variables.claims[0]) || (!has(m.subPathExpr) && m.?subPath.orValue('') in ['', 'shared', 'home/' + variables.home])) &&
          (!(m.name in variables.claims[1]) || m.?subPath.orValue('') == variables.home)))
        messageExpression: "'of the claim files, a pod may mount only the subPaths shared and home/' + variables.home"
        reason: Forbidden
      - expression: >-
          variables.owner == '' || (!has(object.spec.nodeName) && object.spec.?tolerations.orValue([]).all(t,
          !(t.?key.orValue('') in ['', 'CriticalAddonsOnly', 'aictl.cluster/role', 'node-role.kubernetes.io/control-plane',
          'node.kubernetes.io/unschedulable'])))
        message: a pod may not go round the scheduler, or onto a node that is closed to jobs. Pin it with a nodeSelector
        reason: Forbidden
      - expression: >-
          variables.owner == '' ||
          object.metadata.?annotations.orValue({}).all(key, !key.endsWith('volcano.sh/queue-name') ||
          object.metadata.annotations[key] == (request.namespace == 'root' ? 'aictl-root' : request.namespace))
        message: a pod must go to the queue that has its tenant's name
        reason: Forbidden
      # A node gives an image that it has to any pod, with no login.
      - expression: >-
          variables.containers.all(c, !c.image.startsWith(variables.registry + '/') ||
          c.image.split('/')[1] in ['library', request.namespace])
        message: that image is another tenant's
        reason: Forbidden

- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: aictl-pods}
  spec:
    policyName: aictl-pods
    validationActions: [Deny]
    matchResources:
      namespaceSelector:
        matchExpressions: [{key: aictl.cluster/tenant, operator: Exists}]
