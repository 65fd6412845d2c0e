{{ include "settings" . }}
---
apiVersion: v1
kind: Service
metadata: {name: workspaces}
spec:
  selector: {app.kubernetes.io/name: workspaces}
  ports: [{name: hub, port: 8081}]
  # The hub asks running workspaces for their state before it is ready, and they answer it here.
  publishNotReadyAddresses: true
---
{{ include "deployment" . }}
      serviceAccountName: workspaces
      containers:
        - name: hub
          image: {{ .Values.image }}
          command: [jupyterhub, --config=/settings/jupyterhub_config.py, --upgrade-db]
          workingDir: /store
          env:
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # The hub sees the address of either gateway, and would refuse a login form that came through the other.
            - {name: JUPYTERHUB_XSRF_ANONYMOUS_IP_CIDRS, value: "0.0.0.0/0;::/0"}
            - {name: PYTHONPATH, value: /settings}
            - {name: HOME, value: /store}
            - {name: USER, value: hub}
          {{ include "unprivileged" . }}
          readinessProbe: {httpGet: {port: 8081, path: /hub/health}, periodSeconds: 3, timeoutSeconds: 5}
          resources: {requests: {cpu: 50m, memory: 256Mi}}
          volumeMounts: [{name: settings, mountPath: /settings}, {name: store, mountPath: /store}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: workspaces}
---
# Each tenant gives the hub the same role in its own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: workspaces}
rules: [{apiGroups: [""], resources: [pods, events], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: workspaces, namespace: aictl-users}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, update]}
  - {apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}
{{- range list .Release.Namespace "aictl-users" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: workspaces, namespace: {{ . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workspaces}
subjects: [{kind: ServiceAccount, name: workspaces, namespace: {{ $.Release.Namespace }}}]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: aictl-workspaces}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aictl-user}
subjects: [{kind: ServiceAccount, name: workspaces, namespace: {{ .Release.Namespace }}}]
