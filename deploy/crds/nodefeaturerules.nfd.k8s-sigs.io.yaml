# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturerules.nfd.k8s-sigs.io
  labels:
    berth.dev/module: features
  annotations:
    berth.dev/digest: 2c3501a76b22dddcacae
spec:
  group: nfd.k8s-sigs.io
  scope: Cluster
  names:
    kind: NodeFeatureRule
    listKind: NodeFeatureRuleList
    plural: nodefeaturerules
    singular: nodefeaturerule
    shortNames:
      - nfr
  versions:
    - name: v1alpha1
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
                rules:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      matchFeatures:
                        description: Every term must match.
                        type: array
                        items:
                          type: object
                          properties:
                            feature:
                              type: string
                              description: Such as `pci.device`.
                            matchExpressions:
                              description: By element. All must hold; in a list of devices, for the same device.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  op:
                                    type: string
                                    enum:
                                      - In
                                      - NotIn
                                      - InRegexp
                                      - Exists
                                      - DoesNotExist
                                      - Gt
                                      - Ge
                                      - Lt
                                      - Le
                                      - GtLt
                                      - GeLe
                                      - IsTrue
                                      - IsFalse
                                  value:
                                    description: What the operator compares with.
                                    type: array
                                    items:
                                      type: string
                                  type:
                                    description: '`version` compares versions rather than integers.'
                                    type: string
                                required:
                                  - op
                            matchName:
                              description: Must hold for the name of at least one element.
                              type: object
                              properties:
                                op:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - InRegexp
                                    - Exists
                                    - DoesNotExist
                                    - Gt
                                    - Ge
                                    - Lt
                                    - Le
                                    - GtLt
                                    - GeLe
                                    - IsTrue
                                    - IsFalse
                                value:
                                  description: What the operator compares with.
                                  type: array
                                  items:
                                    type: string
                                type:
                                  description: '`version` compares versions rather than integers.'
                                  type: string
                              required:
                                - op
                          required:
                            - feature
                      matchAny:
                        description: At least one branch must match.
                        type: array
                        items:
                          type: object
                          properties:
                            matchFeatures:
                              type: array
                              items:
                                type: object
                                properties:
                                  feature:
                                    type: string
                                    description: Such as `pci.device`.
                                  matchExpressions:
                                    description: By element. All must hold; in a list of devices, for the same device.
                                    type: object
                                    additionalProperties:
                                      type: object
                                      properties:
                                        op:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                            - InRegexp
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Ge
                                            - Lt
                                            - Le
                                            - GtLt
                                            - GeLe
                                            - IsTrue
                                            - IsFalse
                                        value:
                                          description: What the operator compares with.
                                          type: array
                                          items:
                                            type: string
                                        type:
                                          description: '`version` compares versions rather than integers.'
                                          type: string
                                      required:
                                        - op
                                  matchName:
                                    description: Must hold for the name of at least one element.
                                    type: object
                                    properties:
                                      op:
                                        type: string
                                        enum:
                                          - In
                                          - NotIn
                                          - InRegexp
                                          - Exists
                                          - DoesNotExist
                                          - Gt
                                          - Ge
                                          - Lt
                                          - Le
                                          - GtLt
                                          - GeLe
                                          - IsTrue
                                          - IsFalse
                                      value:
                                        description: What the operator compares with.
                                        type: array
                                        items:
                                          type: string
                                      type:
                                        description: '`version` compares versions rather than integers.'
                                        type: string
                                    required:
                                      - op
                                required:
                                  - feature
                          required:
                            - matchFeatures
                      vars:
                        description: Later rules can match these as the feature `rule.matched`.
                        type: object
                        additionalProperties:
                          type: string
                      varsTemplate:
                        description: A template that yields one `name=value` on each line.
                        type: string
                      labels:
                        description: A value `@source.feature.element` is read from the node.
                        type: object
                        additionalProperties:
                          type: string
                      labelsTemplate:
                        description: A template that yields one `name=value` on each line.
                        type: string
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                      extendedResources:
                        description: Each a quantity, or `@source.feature.element`.
                        type: object
                        additionalProperties:
                          type: string
                      taints:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            value:
                              type: string
                            effect:
                              type: string
                            timeAdded:
                              type: string
                              format: date-time
                          required:
                            - key
                            - effect
                    required:
                      - name
              required:
                - rules
          required:
            - spec
          description: Rules that label, annotate and taint the nodes whose features match.
