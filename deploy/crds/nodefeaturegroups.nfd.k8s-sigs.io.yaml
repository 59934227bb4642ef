# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturegroups.nfd.k8s-sigs.io
  labels:
    berth.dev/module: features
  annotations:
    berth.dev/digest: 1d632958322ac8905a73
spec:
  group: nfd.k8s-sigs.io
  scope: Namespaced
  names:
    kind: NodeFeatureGroup
    listKind: NodeFeatureGroupList
    plural: nodefeaturegroups
    singular: nodefeaturegroup
    shortNames:
      - nfg
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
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
                featureGroupRules:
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
                    required:
                      - name
              required:
                - featureGroupRules
            status:
              type: object
              properties:
                nodes:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
          required:
            - spec
          description: The nodes that match at least one of a set of rules.
