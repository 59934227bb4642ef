# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepolicies.berth.dev
  labels:
    berth.dev/module: core
  annotations:
    berth.dev/digest: 75cfac769d16b27be1c4
spec:
  group: berth.dev
  scope: Cluster
  names:
    kind: NodePolicy
    listKind: NodePolicyList
    plural: nodepolicies
    singular: nodepolicy
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Audience
          type: string
          jsonPath: .metadata.labels.berth\.dev/audience
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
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
                index:
                  description: Says when an agent holds the complete set.
                  type: object
                  properties:
                    policies:
                      type: object
                      additionalProperties:
                        type: string
                      description: The digest of each policy that is for all nodes, by name.
                    partial:
                      description: Some policy could not be written, so nothing may be pruned.
                      type: boolean
                    devices:
                      description: Present while the devices module is active.
                      type: object
                      properties: {}
                    features:
                      description: Present while the features module is active.
                      type: object
                      properties:
                        trial:
                          description: Agents only report what they would change.
                          type: boolean
                        publishing:
                          type: object
                          properties:
                            noPublish:
                              type: boolean
                            extraLabelNs:
                              type: array
                              items:
                                type: string
                            denyLabelNs:
                              type: array
                              items:
                                type: string
                            labelWhiteList:
                              type: string
                            resourceLabels:
                              type: array
                              items:
                                type: string
                            enableTaints:
                              type: boolean
                            disableLabels:
                              type: boolean
                            disableAnnotations:
                              type: boolean
                            disableExtendedResources:
                              type: boolean
                            denyNodeFeatureLabels:
                              type: boolean
                            spareForeignKeys:
                              description: "NFD's `allowOverwrite: false`."
                              type: boolean
                        taintKeys:
                          type: array
                          items:
                            type: string
                          description: The taints that agents may write, besides those of the feature domain.
                        instance:
                          description: Prefixes the names of the Node's tracking annotations.
                          type: string
                        workerConfig:
                          description: The text of NFD's worker configuration.
                          type: string
                        customRules:
                          description: The text of a list of custom rules.
                          type: string
                        topology:
                          description: Present if agents are to keep a NodeResourceTopology.
                          type: object
                          properties:
                            excludeList:
                              type: object
                              additionalProperties:
                                type: array
                                items:
                                  type: string
                          required:
                            - excludeList
                      required:
                        - publishing
                        - taintKeys
                  required:
                    - policies
                ruleSet:
                  type: object
                  properties:
                    name:
                      type: string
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
                    - name
                    - rules
                group:
                  type: object
                  properties:
                    name:
                      type: string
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
                        required:
                          - name
                  required:
                    - name
                    - rules
                nodeFeature:
                  type: object
                  properties:
                    labels:
                      description: Labels for the node.
                      type: object
                      additionalProperties:
                        type: string
                    features:
                      description: Features for rules to match.
                      type: object
                      properties:
                        flags:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              elements:
                                type: object
                                additionalProperties:
                                  type: object
                                  properties: {}
                            required:
                              - elements
                        attributes:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              elements:
                                type: object
                                additionalProperties:
                                  type: string
                            required:
                              - elements
                        instances:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              elements:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    attributes:
                                      type: object
                                      additionalProperties:
                                        type: string
                                  required:
                                    - attributes
                            required:
                              - elements
                    name:
                      type: string
                    namespace:
                      type: string
                    first:
                      type: boolean
                      description: It is in Berth's namespace, and so merged before the others.
                  required:
                    - name
                    - namespace
                    - first
              description: Exactly one field is set.
          required:
            - spec
          description: What agents are to do, compiled by the coordinator from one source object. Do not edit.
