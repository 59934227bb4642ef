{{- /* A module keeps its rights while it is off, since it must still be able to clean up. */ -}}
{{- $rights := (.Files.Get "generated.yaml" | fromYaml).rights -}}
{{- $accounts := ternary (dict "agent" $rights.standaloneAgent) (pick $rights "agent" "coordinator") .Values.standalone -}}
{{- range $component, $rules := $accounts }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "berth.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-{{ $component }}
  labels: {{- include "berth.labels" . | nindent 4 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-{{ $component }}
  labels: {{- include "berth.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-{{ $component }} }
subjects:
  - { kind: ServiceAccount, name: berth-{{ $component }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}
{{- if not .Values.standalone }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-coordinator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.labels" . | nindent 4 }}
rules: {{- toYaml $rights.ownNamespace | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-coordinator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-coordinator }
subjects:
  - { kind: ServiceAccount, name: berth-coordinator, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
