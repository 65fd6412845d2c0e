{{- if and .Values.web.has_pages .Values.web.page_hosts }}
apiVersion: v1
kind: Service
metadata: {name: gateway-pages}
spec:
  selector: {app.kubernetes.io/name: {{ .Release.Name }}}
  ports: [{port: 8444}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: pages}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pages}
  # One at a time, a host that is down would hold back the others.
  updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pages}
      annotations: {aictl.cluster/settings: {{ include "settings" . | sha256sum | quote }}}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 2
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- include "identity and volumes" . }}
      containers:
        - name: nginx
          image: {{ .Values.image }}
          # Each port is an open file.
          command: [sh, -c, 'ulimit -n "$(ulimit -Hn)"; exec nginx -e stderr -c /settings/pages.conf']
          {{ include "unprivileged" . }}
          readinessProbe: {tcpSocket: {port: {{ int (last .Values.web.page_ports) }}}, periodSeconds: 3}
          resources: {requests: {cpu: 10m, memory: 64Mi}}
          volumeMounts: [{name: settings, mountPath: /settings}, {{ include "certificate mounts" . }}]
{{- end }}
