{{- /*
RBAC cannot confine an agent to its own node. These policies do. They take no parameter object, whose absence
would block everything or nothing.
*/ -}}
{{- define "berth.byAnAgent" -}}
matchConditions:
  - name: by-an-agent
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:berth-agent'
{{- end }}

{{- /* Takes the path of a map. Yields the keys that were added, changed or removed. */ -}}
{{- define "berth.changedKeys" -}}
[dyn(object).{{ . }}.orValue({})].map(now, [dyn(oldObject).{{ . }}.orValue({})].map(before,
  now.filter(key, now[?key] != before[?key]) + before.filter(key, !(key in now))))[0][0]
{{- end }}

{{- $reserved := include "berth.reservedKeys" . }}
{{- $feature := include "berth.featureKeys" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-agent
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status] }
  {{- include "berth.byAnAgent" . | nindent 2 }}
  variables:
    {{- range $name, $path := dict "Labels" "metadata.?labels" "Annotations" "metadata.?annotations" "Capacity" "?status.?capacity" "Allocatable" "?status.?allocatable" "Metadata" "?metadata" "Spec" "?spec" "Status" "?status" }}
    - name: changed{{ $name }}
      expression: |- {{- include "berth.changedKeys" $path | nindent 8 }}
    {{- end }}
    - name: taints
      expression: object.?spec.?taints.orValue([])
    - name: oldTaints
      expression: oldObject.?spec.?taints.orValue([])
    - name: refusedLabels
      expression: |-
        variables.changedLabels.filter(key,
          !key.matches('(^|[.])(feature|profile)[.]node[.]kubernetes[.]io/') &&
          (!key.contains('/') || key.matches('{{ $reserved }}')))
    # Only an annotation's prefix may hold capitals.
    - name: refusedAnnotations
      expression: |-
        variables.changedAnnotations.filter(key,
          !key.matches('{{ $feature }}') &&
          (!key.contains('/') || key.matches('(?i){{ $reserved }}')) &&
          key != 'berth.dev/owned-labels' &&
          !key.matches('(^|[.])nfd[.]node[.]kubernetes[.]io/(feature-labels|feature-annotations|extended-resources|taints)$') &&
          !(key.matches('(^|[.])nfd[.]node[.]kubernetes[.]io/(master|worker)[.]version$') &&
            !object.metadata.?annotations[?key].hasValue()))
    - name: refusedResources
      expression: |-
        (variables.changedCapacity + variables.changedAllocatable).filter(key,
          !key.matches('{{ $feature }}') &&
          (!key.contains('/') || key.matches('{{ $reserved }}')))
    - name: refusedTaints
      expression: |-
        (variables.taints.filter(taint, !(taint in variables.oldTaints)) +
          variables.oldTaints.filter(taint, !(taint in variables.taints))).map(taint, taint.key).filter(key,
          !key.matches('{{ $feature }}') && !(key in {{ .Values.features.taintKeys | default list | toJson }}))
    - name: refusedFields
      expression: |-
        variables.changedMetadata.filter(key, !(key in ['labels', 'annotations', 'managedFields'])).map(key, 'metadata.' + key) +
        variables.changedSpec.filter(key, key != 'taints').map(key, 'spec.' + key) +
        variables.changedStatus.filter(key, !(key in ['capacity', 'allocatable'])).map(key, 'status.' + key)
  validations:
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
      message: an agent may change only the Node that it runs on
      reason: Forbidden
    {{- range list "label" "annotation" "resource" "taint" "field" }}
    - expression: size(variables.refused{{ title . }}s) == 0
      messageExpression: "'an agent may not change the {{ . }} ' + variables.refused{{ title . }}s[0]"
      reason: Forbidden
    {{- end }}
---
{{ include "berth.policyBinding" "berth-agent" }}
{{- if not .Values.standalone }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-agent-reports
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules: {{- (.Files.Get "generated.yaml" | fromYaml).agentReports | toYaml | nindent 6 }}
  {{- include "berth.byAnAgent" . | nindent 2 }}
  variables:
    - name: name
      expression: "(object == null ? oldObject : object).metadata.name"
  validations:
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [variables.name]
      message: an agent may write only objects that are named after the Node that it runs on
      reason: Forbidden
    - expression: |-
        object == null || dyn(object.metadata).?ownerReferences.orValue([]).all(owner,
          owner.apiVersion == 'v1' && owner.kind == 'Node' && owner.name == variables.name)
      message: an agent's objects may have no owner but its Node
      reason: Forbidden
    - expression: |-
        object == null || dyn(object.metadata).?finalizers.orValue([]) ==
          (oldObject == null ? [] : dyn(oldObject.metadata).?finalizers.orValue([]))
      message: an agent may not change finalizers
      reason: Forbidden
---
{{ include "berth.policyBinding" "berth-agent-reports" }}
{{- end }}
