{{- if not .Values.standalone -}}
# RBAC would let the coordinator change the classes of every other DRA driver.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-coordinator-classes
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [resource.k8s.io]
        apiVersions: ['*']
        operations: [CREATE, UPDATE, DELETE]
        resources: [deviceclasses]
  matchConditions:
    - name: by-the-coordinator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:berth-coordinator'
  validations:
    - expression: |-
        [dyn(object), dyn(oldObject)].all(class,
          class == null || class.metadata.?labels[?'berth.dev/module'].orValue('') == 'devices')
      message: the coordinator may write only DeviceClasses that are marked as Berth's
      reason: Forbidden
    - expression: |-
        object == null || dyn(object).spec.all(field, field == 'selectors') &&
          dyn(object).spec.?selectors.orValue([]).exists(selector, selector.cel.expression.matches(
            "^device[.]driver == 'devices[.]berth[.]dev' && [^|?]*$"))
      message: the coordinator's DeviceClasses may do no more than select Berth's devices
      reason: Forbidden
---
{{ include "berth.policyBinding" "berth-coordinator-classes" }}
{{- end }}
