# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.kueue.x-k8s.io
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: 16f37f2f8b4e45cde132
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    singular: workload
    shortNames:
      - kwl
      - kueueworkload
      - kueueworkloads
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2'
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Queue
          type: string
          jsonPath: .spec.queueName
        - name: Reserved in
          type: string
          jsonPath: .status.admission.clusterQueue
        - name: Admitted
          type: string
          jsonPath: .status.conditions[?(@.type=='Admitted')].status
        - name: Finished
          type: string
          jsonPath: .status.conditions[?(@.type=='Finished')].status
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
                podSets:
                  minItems: 1
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        default: main
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-map-type: atomic
                      count:
                        default: 1
                        type: integer
                        minimum: 0
                        format: int32
                      minCount:
                        type: integer
                        minimum: 1
                        format: int32
                      topologyRequest:
                        type: object
                        properties:
                          required:
                            type: string
                            maxLength: 317
                          preferred:
                            type: string
                            maxLength: 317
                          unconstrained:
                            type: boolean
                          podIndexLabel:
                            type: string
                            maxLength: 317
                          subGroupIndexLabel:
                            type: string
                            maxLength: 317
                          subGroupCount:
                            type: integer
                            format: int32
                          podSetGroupName:
                            type: string
                            maxLength: 256
                          podSetSliceRequiredTopology:
                            type: string
                            maxLength: 317
                          podSetSliceSize:
                            type: integer
                            format: int32
                    required:
                      - template
                    x-kubernetes-validations:
                      - rule: '!has(self.minCount) || self.minCount <= self.count'
                        fieldPath: .minCount
                        message: must not be above count
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                queueName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                priority:
                  type: integer
                  format: int32
                active:
                  default: true
                  type: boolean
                maximumExecutionTimeSeconds:
                  type: integer
                  minimum: 1
                  format: int32
                priorityClassName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                priorityClassSource:
                  default: ''
                  type: string
                  enum:
                    - kueue.x-k8s.io/workloadpriorityclass
                    - scheduling.k8s.io/priorityclass
                    - ''
              required:
                - podSets
              x-kubernetes-validations:
                - rule: '!has(self.priorityClassName) || has(self.priority)'
                  fieldPath: .priority
                  message: must be set when priorityClassName is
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
                admission:
                  type: object
                  properties:
                    clusterQueue:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    podSetAssignments:
                      maxItems: 18
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            default: main
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          flavors:
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          resourceUsage:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          count:
                            type: integer
                            minimum: 0
                            format: int32
                          topologyAssignment:
                            type: object
                            properties:
                              levels:
                                minItems: 1
                                maxItems: 16
                                type: array
                                items:
                                  type: string
                                  maxLength: 317
                              domains:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    values:
                                      minItems: 1
                                      maxItems: 16
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                    count:
                                      type: integer
                                      minimum: 1
                                      format: int32
                                  required:
                                    - values
                                    - count
                            required:
                              - levels
                              - domains
                          delayedTopologyRequest:
                            type: string
                            enum:
                              - Pending
                              - Ready
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                  required:
                    - clusterQueue
                    - podSetAssignments
                requeueState:
                  type: object
                  properties:
                    count:
                      type: integer
                      minimum: 0
                      format: int32
                    requeueAt:
                      type: string
                      format: date-time
                reclaimablePods:
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      count:
                        type: integer
                        minimum: 0
                        format: int32
                    required:
                      - name
                      - count
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                admissionChecks:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 316
                      state:
                        type: string
                        enum:
                          - Pending
                          - Ready
                          - Retry
                          - Rejected
                      lastTransitionTime:
                        type: string
                        format: date-time
                      message:
                        type: string
                        maxLength: 32768
                      requeueAfterSeconds:
                        type: integer
                        minimum: 0
                        format: int32
                      retryCount:
                        type: integer
                        minimum: 0
                        format: int32
                      podSetUpdates:
                        maxItems: 18
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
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
                          required:
                            - name
                    required:
                      - name
                      - state
                      - lastTransitionTime
                      - message
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                resourceRequests:
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      resources:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                schedulingStats:
                  type: object
                  properties:
                    evictions:
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        properties:
                          reason:
                            type: string
                            maxLength: 316
                          underlyingCause:
                            type: string
                            maxLength: 316
                          count:
                            type: integer
                            minimum: 0
                            format: int32
                        required:
                          - reason
                          - underlyingCause
                          - count
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - reason
                        - underlyingCause
                nominatedClusterNames:
                  maxItems: 20
                  type: array
                  items:
                    type: string
                    maxLength: 256
                clusterName:
                  type: string
                  maxLength: 256
                unhealthyNodes:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                accumulatedPastExexcutionTimeSeconds:
                  type: integer
                  format: int32
          x-kubernetes-validations:
            - rule: '!(has(oldSelf.status) && has(oldSelf.status.admission)) || (has(self.spec.queueName) ? has(oldSelf.spec.queueName) && self.spec.queueName == oldSelf.spec.queueName : !has(oldSelf.spec.queueName))'
              fieldPath: .spec.queueName
              message: is immutable while the Workload holds quota
            - rule: "(has(self.spec.maximumExecutionTimeSeconds) ? has(oldSelf.spec.maximumExecutionTimeSeconds) && self.spec.maximumExecutionTimeSeconds == oldSelf.spec.maximumExecutionTimeSeconds : !has(oldSelf.spec.maximumExecutionTimeSeconds)) || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))"
              fieldPath: .spec.maximumExecutionTimeSeconds
              message: is immutable while the Workload is admitted
            - rule: '!(has(oldSelf.status) && has(oldSelf.status.admission)) || (has(self.spec.priorityClassSource) ? has(oldSelf.spec.priorityClassSource) && self.spec.priorityClassSource == oldSelf.spec.priorityClassSource : !has(oldSelf.spec.priorityClassSource))'
              fieldPath: .spec.priorityClassSource
              message: is immutable while the Workload holds quota
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.admission)) || (has(self.spec.priorityClassName) ? has(oldSelf.spec.priorityClassName) && self.spec.priorityClassName == oldSelf.spec.priorityClassName : !has(oldSelf.spec.priorityClassName)) || (has(self.spec.priorityClassName) && self.spec.priorityClassSource == 'kueue.x-k8s.io/workloadpriorityclass')"
              fieldPath: .spec.priorityClassName
              message: is immutable while the Workload holds quota
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Queue
          type: string
          jsonPath: .spec.queueName
        - name: Reserved in
          type: string
          jsonPath: .status.admission.clusterQueue
        - name: Admitted
          type: string
          jsonPath: .status.conditions[?(@.type=='Admitted')].status
        - name: Finished
          type: string
          jsonPath: .status.conditions[?(@.type=='Finished')].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .status.admission.clusterQueue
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
                podSets:
                  minItems: 1
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        default: main
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-map-type: atomic
                      count:
                        default: 1
                        type: integer
                        minimum: 0
                        format: int32
                      minCount:
                        type: integer
                        minimum: 1
                        format: int32
                      topologyRequest:
                        type: object
                        properties:
                          required:
                            type: string
                            maxLength: 317
                          preferred:
                            type: string
                            maxLength: 317
                          unconstrained:
                            type: boolean
                          podIndexLabel:
                            type: string
                            maxLength: 317
                          subGroupIndexLabel:
                            type: string
                            maxLength: 317
                          subGroupCount:
                            type: integer
                            format: int32
                          podSetGroupName:
                            type: string
                            maxLength: 256
                          podSetSliceRequiredTopology:
                            type: string
                            maxLength: 317
                          podSetSliceSize:
                            type: integer
                            format: int32
                          podsetSliceRequiredTopologyConstraints:
                            maxItems: 3
                            type: array
                            items:
                              type: object
                              properties:
                                topology:
                                  type: string
                                  minLength: 1
                                  maxLength: 317
                                size:
                                  type: integer
                                  minimum: 1
                                  format: int32
                              required:
                                - topology
                                - size
                        x-kubernetes-map-type: atomic
                    required:
                      - template
                    x-kubernetes-validations:
                      - rule: '!has(self.minCount) || self.minCount <= self.count'
                        fieldPath: .minCount
                        message: must not be above count
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                queueName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                priorityClassRef:
                  type: object
                  properties:
                    group:
                      type: string
                      enum:
                        - kueue.x-k8s.io
                        - scheduling.k8s.io
                    kind:
                      type: string
                      enum:
                        - WorkloadPriorityClass
                        - PriorityClass
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  required:
                    - group
                    - kind
                    - name
                  x-kubernetes-validations:
                    - rule: (self.group == 'scheduling.k8s.io') == (self.kind == 'PriorityClass')
                      fieldPath: .kind
                      message: must be PriorityClass in scheduling.k8s.io, and WorkloadPriorityClass in kueue.x-k8s.io
                priority:
                  type: integer
                  format: int32
                active:
                  default: true
                  type: boolean
                maximumExecutionTimeSeconds:
                  type: integer
                  minimum: 1
                  format: int32
                preemptionGates:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 63
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
              x-kubernetes-validations:
                - rule: '!has(self.priorityClassRef) || has(self.priority)'
                  fieldPath: .priority
                  message: must be set when priorityClassRef is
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
                admission:
                  type: object
                  properties:
                    clusterQueue:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    podSetAssignments:
                      maxItems: 18
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            default: main
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          flavors:
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          resourceUsage:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          count:
                            type: integer
                            minimum: 0
                            format: int32
                          topologyAssignment:
                            type: object
                            properties:
                              levels:
                                minItems: 1
                                maxItems: 16
                                type: array
                                items:
                                  type: string
                                  maxLength: 317
                              slices:
                                maxItems: 1000
                                type: array
                                items:
                                  type: object
                                  properties:
                                    domainCount:
                                      type: integer
                                      minimum: 1
                                      format: int32
                                    valuesPerLevel:
                                      minItems: 1
                                      maxItems: 16
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          universal:
                                            type: string
                                            maxLength: 63
                                          individual:
                                            type: object
                                            properties:
                                              prefix:
                                                type: string
                                                maxLength: 63
                                              suffix:
                                                type: string
                                                maxLength: 63
                                              roots:
                                                minItems: 1
                                                maxItems: 100000
                                                type: array
                                                items:
                                                  type: string
                                                  maxLength: 63
                                            required:
                                              - roots
                                        x-kubernetes-validations:
                                          - rule: has(self.universal) != has(self.individual)
                                            message: must have either universal or individual
                                    podCounts:
                                      type: object
                                      properties:
                                        universal:
                                          type: integer
                                          minimum: 1
                                          format: int32
                                        individual:
                                          minItems: 1
                                          maxItems: 100000
                                          type: array
                                          items:
                                            type: integer
                                            minimum: 1
                                            format: int32
                                      x-kubernetes-validations:
                                        - rule: has(self.universal) != has(self.individual)
                                          message: must have either universal or individual
                                  required:
                                    - domainCount
                                    - valuesPerLevel
                                    - podCounts
                                  x-kubernetes-validations:
                                    - rule: '!has(self.podCounts.individual) || size(self.podCounts.individual) == self.domainCount'
                                      fieldPath: .podCounts
                                      message: individual must have one count for each domain
                                    - rule: self.valuesPerLevel.all(v, !has(v.individual) || size(v.individual.roots) == self.domainCount)
                                      fieldPath: .valuesPerLevel
                                      message: individual must have one root for each domain
                            required:
                              - levels
                              - slices
                            x-kubernetes-validations:
                              - rule: self.slices.all(s, size(s.valuesPerLevel) == size(self.levels))
                                fieldPath: .slices
                                message: each slice must have values for each level
                          delayedTopologyRequest:
                            type: string
                            enum:
                              - Pending
                              - Ready
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                  x-kubernetes-map-type: atomic
                requeueState:
                  type: object
                  properties:
                    count:
                      type: integer
                      minimum: 0
                      format: int32
                    requeueAt:
                      type: string
                      format: date-time
                reclaimablePods:
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      count:
                        type: integer
                        minimum: 0
                        format: int32
                    required:
                      - name
                      - count
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                admissionChecks:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 316
                      state:
                        type: string
                        enum:
                          - Pending
                          - Ready
                          - Retry
                          - Rejected
                      lastTransitionTime:
                        type: string
                        format: date-time
                      message:
                        type: string
                        maxLength: 32768
                      requeueAfterSeconds:
                        type: integer
                        minimum: 0
                        format: int32
                      retryCount:
                        type: integer
                        minimum: 0
                        format: int32
                      podSetUpdates:
                        maxItems: 18
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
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
                          required:
                            - name
                    required:
                      - name
                      - state
                      - lastTransitionTime
                      - message
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                resourceRequests:
                  maxItems: 18
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      resources:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                accumulatedPastExecutionTimeSeconds:
                  type: integer
                  format: int32
                schedulingStats:
                  type: object
                  properties:
                    evictions:
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        properties:
                          reason:
                            type: string
                            maxLength: 316
                          underlyingCause:
                            type: string
                            maxLength: 316
                          count:
                            type: integer
                            minimum: 0
                            format: int32
                        required:
                          - reason
                          - underlyingCause
                          - count
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - reason
                        - underlyingCause
                nominatedClusterNames:
                  maxItems: 20
                  type: array
                  items:
                    type: string
                    maxLength: 256
                clusterName:
                  type: string
                  maxLength: 256
                unhealthyNodes:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                preemptionGates:
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 63
                      position:
                        type: string
                        enum:
                          - Closed
                          - Open
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - name
                      - position
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
          x-kubernetes-validations:
            - rule: '!(has(oldSelf.status) && has(oldSelf.status.admission)) || (has(self.spec.queueName) ? has(oldSelf.spec.queueName) && self.spec.queueName == oldSelf.spec.queueName : !has(oldSelf.spec.queueName))'
              fieldPath: .spec.queueName
              message: is immutable while the Workload holds quota
            - rule: "(has(self.spec.maximumExecutionTimeSeconds) ? has(oldSelf.spec.maximumExecutionTimeSeconds) && self.spec.maximumExecutionTimeSeconds == oldSelf.spec.maximumExecutionTimeSeconds : !has(oldSelf.spec.maximumExecutionTimeSeconds)) || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))"
              fieldPath: .spec.maximumExecutionTimeSeconds
              message: is immutable while the Workload is admitted
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.admission)) || (has(self.spec.priorityClassRef) ? has(oldSelf.spec.priorityClassRef) && self.spec.priorityClassRef == oldSelf.spec.priorityClassRef : !has(oldSelf.spec.priorityClassRef)) || (has(self.spec.priorityClassRef) && has(oldSelf.spec.priorityClassRef) && self.spec.priorityClassRef.kind != 'PriorityClass' && oldSelf.spec.priorityClassRef.kind != 'PriorityClass')"
              fieldPath: .spec.priorityClassRef
              message: is immutable while the Workload holds quota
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
