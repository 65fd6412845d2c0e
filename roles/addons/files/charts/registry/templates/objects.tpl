{{ include "settings" . }}
---
{{ include "entrance" . }}
---
{{ include "deployment" . }}
        - {name: authority, configMap: {name: kube-root-ca.crt}}
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: {{ .Values.nginx }}
          command: [nginx, -e, stderr, -c, /settings/nginx.conf]
          {{ include "unprivileged" . }}
          readinessProbe: {httpGet: {scheme: HTTPS, port: 8443, path: /health}, periodSeconds: 3}
          resources: {requests: {cpu: 10m, memory: 32Mi}}
          volumeMounts:
            [
              {name: settings, mountPath: /settings},
              {{ include "certificate mounts" . }},
              {name: authority, mountPath: /authority},
              {name: store, mountPath: /store, readOnly: true},
            ]
        - name: registry
          image: {{ .Values.image }}
          command: [registry, serve, /settings/registry.yml]
          env: [{name: OTEL_TRACES_EXPORTER, value: none}]
          {{ include "unprivileged" . }}
          resources: {requests: {cpu: 10m, memory: 64Mi}}
          volumeMounts: [{name: settings, mountPath: /settings}, {name: store, mountPath: /store}]
---
# `aictl image` acts as it for the site's admin. These rights are what nginx.conf asks about.
apiVersion: v1
kind: ServiceAccount
metadata: {name: librarian}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: aictl-librarian}
rules:
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: aictl-librarian}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aictl-librarian}
subjects: [{kind: ServiceAccount, name: librarian, namespace: {{ .Release.Namespace }}}]
