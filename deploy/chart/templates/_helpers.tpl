{{/*
Names are fixed rather than derived from the release: a cluster has room for one Berth, and Helm refuses a
second release whose objects belong to the first.
*/}}

{{- define "berth.labels" -}}
app.kubernetes.io/name: berth
{{- end }}

{{/* Takes the component. */}}
{{- define "berth.selector" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes the component's name and its values. */}}
{{- define "berth.podMetadata" -}}
labels: {{- merge (include "berth.selector" .name | fromYaml) (.values.podLabels | default dict) | toYaml | nindent 2 }}
{{- with .values.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "berth.image" -}}
{{- $image := .Values.image -}}
{{- $version := $image.digest | empty | ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) -}}
image: {{ print $image.repository $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* Takes a dictionary, and leaves out its empty entries. */}}
{{- define "berth.fields" -}}
{{- range $name, $value := . }}
{{- if $value }}
{{ dict $name $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* What the pods of the coordinator and of the uninstall hook share. */}}
{{- define "berth.coordinatorPod" -}}
{{- $tolerations := .Values.coordinator.tolerations | default list -}}
{{- /* Only a running coordinator can have an agent lift one of these. */ -}}
{{- range .Values.features.taintKeys }}
{{- $tolerations = append $tolerations (dict "key" . "operator" "Exists") }}
{{- end -}}
serviceAccountName: berth-coordinator
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- if not .Values.openshift.enabled }}
  runAsUser: 65532
  runAsGroup: 65532
  {{- end }}
  seccompProfile: { type: RuntimeDefault }
{{- include "berth.fields" (pick .Values.coordinator "nodeSelector" "affinity" "priorityClassName") }}
{{- include "berth.fields" (dict "tolerations" $tolerations "imagePullSecrets" .Values.imagePullSecrets) }}
{{- end }}

{{- define "berth.coordinatorContainer" -}}
{{ include "berth.image" . }}
# Without the image's small young generation, which saves the agent memory and would slow large lists.
command: [node, /opt/berth/berth.js]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- include "berth.fields" (pick .Values.coordinator "resources") }}
{{- end }}

{{/* Takes the name of a policy. */}}
{{- define "berth.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}

{{/* Patterns of keys, for both CEL and Helm. */}}
{{- define "berth.reservedKeys" -}}
(^|[.])(kubernetes[.]io|k8s[.]io|berth[.]dev)/
{{- end }}
{{- define "berth.featureKeys" -}}
(^|[.])feature[.]node[.]kubernetes[.]io/
{{- end }}

{{- /*
Fills in the settings that the values lack. `helm upgrade --reuse-values` takes no default from a newer chart, so
every template that reads a module's settings starts with this.
*/ -}}
{{- define "berth.defaultSettings" -}}
{{- range $module, $defaults := (.Files.Get "generated.yaml" | fromYaml).defaults -}}
{{- $given := get $.Values $module | default dict -}}
{{- range $key, $value := $defaults -}}
{{- if not (hasKey $given $key) }}{{ $_ := set $given $key $value }}{{ end -}}
{{- end -}}
{{- $_ := set $.Values $module $given -}}
{{- end -}}
{{- end -}}
