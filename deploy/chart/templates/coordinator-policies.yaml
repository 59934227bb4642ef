{{- if not .Values.standalone -}}
{{- $account := printf "system:serviceaccount:%s:berth-coordinator" .Release.Namespace -}}
{{- $generated := .Files.Get "generated.yaml" | fromYaml -}}
# Whoever may write a webhook could otherwise read or block every write in the cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-coordinator-webhooks
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  matchConditions:
    - name: by-the-coordinator
      expression: request.userInfo.username == '{{ $account }}'
  variables:
    - name: kinds
      expression: |- {{- $generated.validatedKinds | toPrettyJson | nindent 8 }}
    - name: podConditions
      expression: |- {{- $generated.podConditions | toPrettyJson | nindent 8 }}
    - name: mutating
      expression: request.resource.resource == 'mutatingwebhookconfigurations'
  validations:
    - expression: |-
        object.?webhooks.orValue([]).all(webhook, has(webhook.clientConfig.service) &&
          webhook.clientConfig.service.name == 'berth-coordinator' &&
          webhook.clientConfig.service.namespace == '{{ .Release.Namespace }}')
      message: the coordinator's webhooks may call only its own Service
      reason: Forbidden
    - expression: |-
        variables.mutating || object.?webhooks.orValue([]).all(webhook, webhook.?rules.orValue([]).all(rule,
          rule.apiGroups.all(group, rule.resources.all(resource, resource + '.' + group in variables.kinds))))
      message: the coordinator's webhooks may select only Berth's kinds
      reason: Forbidden
    - expression: |-
        !variables.mutating || object.?webhooks.orValue([]).all(webhook, webhook.?rules.orValue([]).all(rule,
          rule.apiGroups == [''] && rule.resources == ['pods'] && rule.operations == ['CREATE']))
      message: the coordinator's webhooks may change only new pods
      reason: Forbidden
    - expression: |-
        !variables.mutating || object.?webhooks.orValue([]).all(webhook, webhook.name in variables.podConditions &&
          webhook.?matchConditions.orValue([]).exists(condition,
            condition.expression == variables.podConditions[webhook.name]))
      message: the coordinator's webhooks may change only pods that concern Berth
      reason: Forbidden
    - expression: |-
        !variables.mutating || object.?webhooks.orValue([]).all(webhook,
          webhook.?namespaceSelector.?matchExpressions.orValue([]).exists(term,
            term.key == 'kubernetes.io/metadata.name' && term.operator == 'NotIn' &&
            'kube-system' in term.values && '{{ .Release.Namespace }}' in term.values))
      message: the coordinator's webhooks may change no pod in kube-system or its own namespace
      reason: Forbidden
---
{{ include "berth.policyBinding" "berth-coordinator-webhooks" }}
---
# RBAC limits the coordinator to CRDs of certain names, but another tool may have installed one of those.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-coordinator-crds
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [customresourcedefinitions]
  matchConditions:
    - name: by-the-coordinator
      expression: request.userInfo.username == '{{ $account }}'
  validations:
    - expression: |-
        oldObject == null || oldObject.metadata.?labels[?'berth.dev/module'].hasValue() ||
        oldObject.metadata.?annotations[?'berth.dev/released-by'].hasValue()
      message: the coordinator may not change another tool's CRD; see `berth adopt`
      reason: Forbidden
    - expression: |-
        !object.spec.?conversion.?webhook.hasValue() ||
        (oldObject != null && object.spec.?conversion == oldObject.spec.?conversion)
      message: the coordinator may not set a conversion webhook
      reason: Forbidden
    # The garbage collector would delete the CRD, and all objects of its kind, along with the owner.
    - expression: |-
        object.metadata.?ownerReferences.orValue([]).all(owner,
          oldObject != null && owner in oldObject.metadata.?ownerReferences.orValue([]))
      message: the coordinator may not give a CRD an owner
      reason: Forbidden
---
{{ include "berth.policyBinding" "berth-coordinator-crds" }}
{{- end }}
