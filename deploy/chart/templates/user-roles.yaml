{{- include "berth.defaultSettings" . -}}
{{- if not .Values.standalone -}}
{{- range (.Files.Get "generated.yaml" | fromYaml).userRoles }}
{{- if or (eq .module "core") (get $.Values .module).enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
  labels:
    {{- include "berth.labels" . | nindent 4 }}
    {{- range .labels }}
    {{ . }}: 'true'
    {{- end }}
rules: {{- toYaml .rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
