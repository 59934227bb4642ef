{{- /*
Bindings made for Kueue name these roles, and Helm refuses an object that is another release's. So each is left out
where it exists and is not this release's, or, for a tool that cannot look, where Kueue's own API is served.
They lack Berth's label: `kubectl apply` then changes nothing in Kueue's, and a deletion by that label spares them.
*/ -}}
{{- include "berth.defaultSettings" . -}}
{{- if and .Values.queues.enabled (not .Values.standalone) }}
{{- $served := .Capabilities.APIVersions }}
{{- $kueue := or ($served.Has "visibility.kueue.x-k8s.io/v1beta2") ($served.Has "visibility.kueue.x-k8s.io/v1beta1") }}
{{- range list "batch-user" "batch-admin" }}
{{- $name := printf "kueue-%s-role" . }}
{{- $stored := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" $name }}
{{- $ours := eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $stored) $.Release.Name }}
{{- if or $ours (not (or $stored $kueue)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.kueue.x-k8s.io/{{ . }}: 'true'
{{- end }}
{{- end }}
{{- end }}
