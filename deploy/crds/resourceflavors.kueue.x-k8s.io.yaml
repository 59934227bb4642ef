# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceflavors.kueue.x-k8s.io
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: e900cbcbb7c0dd446194
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ResourceFlavor
    listKind: ResourceFlavorList
    plural: resourceflavors
    singular: resourceflavor
    shortNames:
      - flavor
      - flavors
      - rf
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2'
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                nodeLabels:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  maxProperties: 8
                  x-kubernetes-map-type: atomic
                nodeTaints:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      value:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      timeAdded:
                        type: string
                        format: date-time
                    required:
                      - key
                      - effect
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))
                      message: no two taints may have the same key and effect
                tolerations:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^(([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      operator:
                        type: string
                        enum:
                          - Equal
                          - Exists
                      value:
                        type: string
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        type: integer
                        format: int64
                    x-kubernetes-validations:
                      - rule: (has(self.key) && self.key != '') || (has(self.operator) && self.operator == 'Exists')
                        fieldPath: .operator
                        message: must be Exists in a toleration with no key
                      - rule: "!has(self.value) || self.value == '' || !has(self.operator) || self.operator != 'Exists'"
                        fieldPath: .value
                        message: does not go with the operator Exists
                      - rule: "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')"
                        fieldPath: .effect
                        message: must be NoExecute in a toleration with tolerationSeconds
                topologyName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              x-kubernetes-validations:
                - rule: '!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)'
                  fieldPath: .nodeLabels
                  message: a flavor with a topologyName needs at least one node label
                - rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName) && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
                  fieldPath: .topologyName
                  message: is immutable once the flavor has a topologyName
                - rule: '!has(oldSelf.topologyName) || (has(self.nodeLabels) ? has(oldSelf.nodeLabels) && self.nodeLabels == oldSelf.nodeLabels : !has(oldSelf.nodeLabels))'
                  fieldPath: .nodeLabels
                  message: is immutable once the flavor has a topologyName
                - rule: '!has(oldSelf.topologyName) || (has(self.tolerations) ? has(oldSelf.tolerations) && self.tolerations == oldSelf.tolerations : !has(oldSelf.tolerations))'
                  fieldPath: .tolerations
                  message: is immutable once the flavor has a topologyName
    - name: v1beta2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                nodeLabels:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  maxProperties: 8
                  x-kubernetes-map-type: atomic
                nodeTaints:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      value:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      timeAdded:
                        type: string
                        format: date-time
                    required:
                      - key
                      - effect
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))
                      message: no two taints may have the same key and effect
                tolerations:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^(([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      operator:
                        type: string
                        enum:
                          - Equal
                          - Exists
                      value:
                        type: string
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        type: integer
                        format: int64
                    x-kubernetes-validations:
                      - rule: (has(self.key) && self.key != '') || (has(self.operator) && self.operator == 'Exists')
                        fieldPath: .operator
                        message: must be Exists in a toleration with no key
                      - rule: "!has(self.value) || self.value == '' || !has(self.operator) || self.operator != 'Exists'"
                        fieldPath: .value
                        message: does not go with the operator Exists
                      - rule: "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')"
                        fieldPath: .effect
                        message: must be NoExecute in a toleration with tolerationSeconds
                topologyName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              x-kubernetes-validations:
                - rule: '!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)'
                  fieldPath: .nodeLabels
                  message: a flavor with a topologyName needs at least one node label
                - rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName) && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
                  fieldPath: .topologyName
                  message: is immutable once the flavor has a topologyName
                - rule: '!has(oldSelf.topologyName) || (has(self.nodeLabels) ? has(oldSelf.nodeLabels) && self.nodeLabels == oldSelf.nodeLabels : !has(oldSelf.nodeLabels))'
                  fieldPath: .nodeLabels
                  message: is immutable once the flavor has a topologyName
                - rule: '!has(oldSelf.topologyName) || (has(self.tolerations) ? has(oldSelf.tolerations) && self.tolerations == oldSelf.tolerations : !has(oldSelf.tolerations))'
                  fieldPath: .tolerations
                  message: is immutable once the flavor has a topologyName
