# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: localqueues.kueue.x-k8s.io
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: c099327e5699f940ba42
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: LocalQueue
    listKind: LocalQueueList
    plural: localqueues
    singular: localqueue
    shortNames:
      - queue
      - queues
      - lq
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2'
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: ClusterQueue
          type: string
          jsonPath: .spec.clusterQueue
        - name: Pending Workloads
          type: integer
          jsonPath: .status.pendingWorkloads
        - name: Admitted Workloads
          type: integer
          jsonPath: .status.admittedWorkloads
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
                clusterQueue:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                stopPolicy:
                  default: None
                  type: string
                  enum:
                    - None
                    - Hold
                    - HoldAndDrain
                fairSharing:
                  type: object
                  properties:
                    weight:
                      default: 1
                      x-kubernetes-int-or-string: true
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              x-kubernetes-validations:
                - rule: '!has(oldSelf.clusterQueue) || (has(self.clusterQueue) ? has(oldSelf.clusterQueue) && self.clusterQueue == oldSelf.clusterQueue : !has(oldSelf.clusterQueue))'
                  fieldPath: .clusterQueue
                  message: field is immutable
            status:
              type: object
              properties:
                conditions:
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                        minimum: 0
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    x-kubernetes-map-type: atomic
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                pendingWorkloads:
                  type: integer
                  format: int32
                reservingWorkloads:
                  type: integer
                  format: int32
                admittedWorkloads:
                  type: integer
                  format: int32
                flavorsReservation:
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      resources:
                        maxItems: 64
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            total:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                    required:
                      - name
                      - resources
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                fairSharing:
                  type: object
                  properties:
                    weightedShare:
                      type: integer
                      format: int64
                    admissionFairSharingStatus:
                      type: object
                      properties:
                        consumedResources:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        lastUpdate:
                          type: string
                          format: date-time
                      required:
                        - consumedResources
                        - lastUpdate
                  required:
                    - weightedShare
                flavorUsage:
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      resources:
                        maxItems: 64
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            total:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                    required:
                      - name
                      - resources
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                flavors:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      resources:
                        maxItems: 64
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: set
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
                      topology:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          levels:
                            minItems: 1
                            maxItems: 16
                            type: array
                            items:
                              type: string
                        required:
                          - name
                          - levels
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: ClusterQueue
          type: string
          jsonPath: .spec.clusterQueue
        - name: Pending Workloads
          type: integer
          jsonPath: .status.pendingWorkloads
        - name: Admitted Workloads
          type: integer
          jsonPath: .status.admittedWorkloads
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
                clusterQueue:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                stopPolicy:
                  default: None
                  type: string
                  enum:
                    - None
                    - Hold
                    - HoldAndDrain
                fairSharing:
                  type: object
                  properties:
                    weight:
                      default: 1
                      x-kubernetes-int-or-string: true
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              x-kubernetes-validations:
                - rule: '!has(oldSelf.clusterQueue) || (has(self.clusterQueue) ? has(oldSelf.clusterQueue) && self.clusterQueue == oldSelf.clusterQueue : !has(oldSelf.clusterQueue))'
                  fieldPath: .clusterQueue
                  message: field is immutable
            status:
              type: object
              properties:
                conditions:
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                        minimum: 0
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    x-kubernetes-map-type: atomic
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                pendingWorkloads:
                  type: integer
                  format: int32
                reservingWorkloads:
                  type: integer
                  format: int32
                admittedWorkloads:
                  type: integer
                  format: int32
                flavorsReservation:
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      resources:
                        maxItems: 64
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            total:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                    required:
                      - name
                      - resources
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                flavorsUsage:
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      resources:
                        maxItems: 64
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            total:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                    required:
                      - name
                      - resources
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                fairSharing:
                  type: object
                  properties:
                    weightedShare:
                      type: integer
                      format: int64
                    admissionFairSharingStatus:
                      type: object
                      properties:
                        consumedResources:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        lastUpdate:
                          type: string
                          format: date-time
                      required:
                        - consumedResources
                        - lastUpdate
                  required:
                    - weightedShare
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions:
        - v1
      clientConfig:
        service:
          name: berth-coordinator
          port: 443
          namespace: berth-system
          path: /convert
