{{/* What the charts that come with aictl share. Each gets this file as templates/_common.tpl. */}}

{{- define "settings" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  {{- range $path, $content := .Files.Glob "files/*" }}
  {{ base $path }}: {{ if hasSuffix ".conf" $path }}{{ tpl (toString $content) $ | toJson }}{{ else }}{{ toString $content | toJson }}{{ end }}
  {{- end }}
  values.json: {{ .Values | toJson | toJson }}
{{- end }}

{{/* The head of a Deployment, down to its pod's spec. */}}
{{- define "deployment" }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  {{- if .Values.folder }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ .Release.Name }}}
      annotations: {aictl.cluster/settings: {{ include "settings" . | sha256sum | quote }}}
    spec:
      priorityClassName: system-cluster-critical
      enableServiceLinks: false
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}}}
      {{- include "identity and volumes" . }}
{{- end }}

{{- define "identity and volumes" }}
      securityContext: {runAsUser: 70000, runAsGroup: 70000, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes:
        - {name: settings, configMap: {name: {{ .Release.Name }}}}
        {{- if .Values.certificate }}
        - {name: tls, secret: {secretName: {{ .Release.Name }}-tls}}
        {{- if .Values.web.has_certificate }}
        - {name: site-tls, secret: {secretName: site-tls}}
        {{- end }}
        {{- end }}
        {{- if .Values.folder }}
        - {name: store, hostPath: {path: {{ .Values.folder | toJson }}, type: Directory}}
        {{- end }}
{{- end }}

{{- define "certificate mounts" -}}
{name: tls, mountPath: /tls}{{ if .Values.web.has_certificate }}, {name: site-tls, mountPath: /site-tls}{{ end }}
{{- end }}

{{- define "unprivileged" -}}
securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}

{{/* On the cluster's own address, whichever host holds it. */}}
{{- define "entrance" }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {app.kubernetes.io/name: {{ .Release.Name }}}
  externalIPs: [{{ .Values.address }}]
  ports: [{port: {{ int .Values.port }}, targetPort: 8443}]
{{- end }}

{{/* The start of nginx's `http` block. It logs no requests, since the registry's hold tokens.
The site's own certificate is for the site's names. `site_by_default` gives it also to clients that dial an address. */}}
{{- define "nginx" }}
daemon off;
pid /tmp/nginx.pid;
error_log stderr warn;
worker_processes 2;
worker_rlimit_nofile {{ .connections }};
events { worker_connections {{ .connections }}; }
http {
  access_log off;
  server_tokens off;
  {{- range list "client_body" "proxy" "fastcgi" "uwsgi" "scgi" }}
  {{ . }}_temp_path /tmp/{{ . }};
  {{- end }}
  ssl_protocols TLSv1.2 TLSv1.3;
  {{- if and .web.has_certificate (not .site_by_default) }}
  map_hash_bucket_size 512;
  map $ssl_server_name $certificates {
    hostnames;
    default /tls;
    {{- with .web.name }}
    {{ . }} /site-tls;
    {{- end }}
    {{- with .web.domain }}
    *.{{ . }} /site-tls;
    {{- end }}
  }
  ssl_certificate $certificates/tls.crt;
  ssl_certificate_key $certificates/tls.key;
  {{- else }}
  {{- $folder := ternary "/site-tls" "/tls" .web.has_certificate }}
  ssl_certificate {{ $folder }}/tls.crt;
  ssl_certificate_key {{ $folder }}/tls.key;
  {{- end }}
  client_max_body_size 0;
  proxy_http_version 1.1;
  proxy_buffering off;
  proxy_request_buffering off;
  proxy_read_timeout 1h;
  absolute_redirect off;
{{- end }}
