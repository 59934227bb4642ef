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

{{- /* Validations for a policy whose variable `name` is that of the agent's Node. */ -}}
{{- define "berth.ownedByTheNode" -}}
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
{{- end }}

{{- define "berth.slices" -}}
- { apiGroups: [resource.k8s.io], apiVersions: ['*'], operations: [CREATE, UPDATE, DELETE], resources: [resourceslices] }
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
    # A node can have several of these, so they have a policy of their own.
    excludeResourceRules: {{- include "berth.slices" . | nindent 6 }}
  {{- include "berth.byAnAgent" . | nindent 2 }}
  variables:
    - name: name
      expression: "(object == null ? oldObject : object).metadata.name"
  validations:
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [variables.name]
      message: an agent may write only objects that are named after the Node that it runs on
      reason: Forbidden
    {{- include "berth.ownedByTheNode" . | nindent 4 }}
---
{{ include "berth.policyBinding" "berth-agent-reports" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-agent-slices
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules: {{- include "berth.slices" . | nindent 6 }}
  {{- include "berth.byAnAgent" . | nindent 2 }}
  variables:
    - name: specs
      expression: '[dyn(object), dyn(oldObject)].filter(slice, slice != null).map(slice, slice.spec)'
    - name: name
      expression: variables.specs[0].?nodeName.orValue('')
  validations:
    - expression: |-
        variables.specs.all(spec, spec.driver == 'devices.berth.dev' &&
          request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [spec.?nodeName.orValue('')])
      message: an agent may write only Berth's ResourceSlices for the Node that it runs on
      reason: Forbidden
    # A device is known by its pool and name, so a claim for one in another node's pool would take that node's.
    - expression: object == null || dyn(object).spec.pool.name == variables.name
      message: an agent's pool must be named after its Node
      reason: Forbidden
    {{- include "berth.ownedByTheNode" . | nindent 4 }}
---
{{ include "berth.policyBinding" "berth-agent-slices" }}
{{- end }}
