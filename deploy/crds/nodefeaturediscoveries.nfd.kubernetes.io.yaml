# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturediscoveries.nfd.kubernetes.io
  labels:
    berth.dev/module: features
  annotations:
    api-approved.kubernetes.io: unapproved, the API of NFD's operator
    berth.dev/digest: 21efcf63f3dc36470add
spec:
  group: nfd.kubernetes.io
  scope: Namespaced
  names:
    kind: NodeFeatureDiscovery
    listKind: NodeFeatureDiscoveryList
    plural: nodefeaturediscoveries
    singular: nodefeaturediscovery
  versions:
    - name: v1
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
                operand:
                  type: object
                  properties:
                    namespace:
                      type: string
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    servicePort:
                      type: integer
                    masterEnvs:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            type: object
                            properties:
                              configMapKeyRef:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                              secretKeyRef:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                              fieldRef:
                                type: object
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                  - fieldPath
                              resourceFieldRef:
                                type: object
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                  - resource
                        required:
                          - name
                    workerEnvs:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            type: object
                            properties:
                              configMapKeyRef:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                              secretKeyRef:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                              fieldRef:
                                type: object
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                  - fieldPath
                              resourceFieldRef:
                                type: object
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                  - resource
                        required:
                          - name
                    masterTolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          value:
                            type: string
                          effect:
                            type: string
                          tolerationSeconds:
                            type: integer
                    workerTolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          value:
                            type: string
                          effect:
                            type: string
                          tolerationSeconds:
                            type: integer
                  x-kubernetes-preserve-unknown-fields: true
                  description: Settings of NFD's own pods. They have no effect.
                workerConfig:
                  description: The worker's configuration file.
                  type: object
                  properties:
                    configData:
                      type: string
                  required:
                    - configData
                customConfig:
                  description: A list of custom rules.
                  type: object
                  properties:
                    configData:
                      type: string
                  required:
                    - configData
                instance:
                  description: Prefixes the names of the Node's tracking annotations.
                  type: string
                extraLabelNs:
                  description: Label prefixes to allow although they are denied.
                  nullable: true
                  type: array
                  items:
                    type: string
                labelWhiteList:
                  description: Only labels whose name matches this are published.
                  nullable: true
                  type: string
                resourceLabels:
                  description: Labels to publish as extended resources instead.
                  nullable: true
                  type: array
                  items:
                    type: string
                enableTaints:
                  description: Lets rules taint nodes.
                  type: boolean
                topologyUpdater:
                  description: Keeps a NodeResourceTopology for each node.
                  type: boolean
                prunerOnDelete:
                  description: Has no effect.
                  type: boolean
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
          description: Configures feature discovery on every node.
