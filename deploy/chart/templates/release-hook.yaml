{{- if not .Values.standalone -}}
# Runs before an uninstall, so that no finalizer or webhook of Berth's outlives it. Needs no coordinator.
apiVersion: batch/v1
kind: Job
metadata:
  name: berth-release
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.selector" "release" | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 240
  template:
    metadata: {{- include "berth.podMetadata" (dict "name" "release" "values" .Values.coordinator) | nindent 6 }}
    spec:
      {{- include "berth.coordinatorPod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: release
          {{- include "berth.coordinatorContainer" . | nindent 10 }}
          args: [release, --all, --namespace={{ .Release.Namespace }}]
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
