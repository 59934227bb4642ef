{{- if .Values.priorityQuota.enabled -}}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: berth-critical-pods
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  hard: { pods: 1M }
  scopeSelector:
    matchExpressions:
      - { scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical] }
{{- end }}
