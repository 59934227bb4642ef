{{- if .Values.networkPolicy.enabled -}}
# An agent's /metrics names the pods that hold its devices, whoever they belong to.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: berth-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "berth.selector" "agent" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ prepend .Values.networkPolicy.scraperNamespaces .Release.Namespace | uniq | toJson }}
{{- end }}
