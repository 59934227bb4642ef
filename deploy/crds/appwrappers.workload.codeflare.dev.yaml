# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appwrappers.workload.codeflare.dev
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: fa458256161c351a4498
spec:
  group: workload.codeflare.dev
  scope: Namespaced
  names:
    kind: AppWrapper
    listKind: AppWrapperList
    plural: appwrappers
    singular: appwrapper
    shortNames:
      - aw
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Status
          type: string
          jsonPath: .status.phase
        - name: Quota Reserved
          type: string
          jsonPath: .status.conditions[?(@.type=="QuotaReserved")].status
        - name: Resources Deployed
          type: string
          jsonPath: .status.conditions[?(@.type=="ResourcesDeployed")].status
        - name: Unhealthy
          type: string
          jsonPath: .status.conditions[?(@.type=="Unhealthy")].status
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
                components:
                  type: array
                  items:
                    type: object
                    properties:
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                      podSets:
                        type: array
                        items:
                          type: object
                          properties:
                            path:
                              type: string
                            replicas:
                              type: integer
                              format: int32
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                          required:
                            - path
                      podSetInfos:
                        type: array
                        items:
                          type: object
                          properties:
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            tolerations:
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
                                    format: int64
                            schedulingGates:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                      template:
                        type: object
                        x-kubernetes-embedded-resource: true
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - template
                suspend:
                  type: boolean
                managedBy:
                  type: string
              required:
                - components
            status:
              type: object
              properties:
                phase:
                  type: string
                resettingCount:
                  type: integer
                  format: int32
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
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                componentStatus:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      kind:
                        type: string
                      apiVersion:
                        type: string
                      podSets:
                        type: array
                        items:
                          type: object
                          properties:
                            path:
                              type: string
                            replicas:
                              type: integer
                              format: int32
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                          required:
                            - path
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
                          required:
                            - type
                            - status
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - type
                      uid:
                        description: Of the object that was created.
                        type: string
                      footprint:
                        description: A hash of what its pods asked for when it was created.
                        type: string
                    required:
                      - name
                      - kind
                      - apiVersion
                      - podSets
                accepted:
                  description: A hash of the components that the controller agreed to run.
                  type: string
