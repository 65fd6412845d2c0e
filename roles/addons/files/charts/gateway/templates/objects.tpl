{{ include "settings" . }}
---
{{ include "entrance" . }}
---
{{ include "deployment" . }}
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: {{ .Values.image }}
          command: [nginx, -e, stderr, -c, /settings/nginx.conf]
          {{ include "unprivileged" . }}
          readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 3}
          resources: {requests: {cpu: 10m, memory: 32Mi}}
          volumeMounts: [{name: settings, mountPath: /settings}, {{ include "certificate mounts" . }}]
