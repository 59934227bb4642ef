# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpudeviceplugins.deviceplugin.intel.com
  labels:
    berth.dev/module: devices
  annotations:
    berth.dev/digest: ede1e8dcedd9c0a9cc2d
spec:
  group: deviceplugin.intel.com
  scope: Cluster
  names:
    kind: GpuDevicePlugin
    listKind: GpuDevicePluginList
    plural: gpudeviceplugins
    singular: gpudeviceplugin
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Desired
          type: integer
          jsonPath: .status.desiredNumberScheduled
        - name: Ready
          type: integer
          jsonPath: .status.numberReady
        - name: Node Selector
          type: string
          jsonPath: .spec.nodeSelector
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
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
                nodeSelector:
                  description: The nodes on which the devices are served. All, if absent.
                  type: object
                  additionalProperties:
                    type: string
                image:
                  description: Has no effect.
                  type: string
                logLevel:
                  description: Has no effect.
                  type: integer
                  minimum: 0
                tolerations:
                  description: Has no effect. Berth's value agent.tolerations says where agents run.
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
                initImage:
                  description: Has no effect.
                  type: string
                sharedDevNum:
                  description: How many containers can hold each device at once. 1, if absent.
                  type: integer
                  minimum: 1
                preferredAllocationPolicy:
                  description: Whether containers are spread over shared GPUs or packed onto them. none, if absent.
                  type: string
                  enum:
                    - balanced
                    - packed
                    - none
                enableMonitoring:
                  description: Serves a resource that grants every GPU of a node.
                  type: boolean
                monitoringMode:
                  description: With split, each driver has a monitoring resource of its own. single, if absent.
                  type: string
                  enum:
                    - single
                    - split
                bypathMode:
                  description: Which links of /dev/dri/by-path a container gets. single, if absent.
                  type: string
                  enum:
                    - none
                    - single
                    - all
                allowIDs:
                  description: The only PCI device IDs to serve, as in 0x56c0,0x56c1.
                  type: string
                  x-kubernetes-validations:
                    - rule: self.matches('^(0x[0-9a-f]{4}(,0x[0-9a-f]{4})*)?$')
                      message: must be PCI device IDs in lower case, with commas and no blanks, as in 0x56c0,0x56c1
                denyIDs:
                  description: PCI device IDs not to serve, as in 0x46a6.
                  type: string
                  x-kubernetes-validations:
                    - rule: self.matches('^(0x[0-9a-f]{4}(,0x[0-9a-f]{4})*)?$')
                      message: must be PCI device IDs in lower case, with commas and no blanks, as in 0x56c0,0x56c1
                resourceManager:
                  description: Not supported.
                  type: boolean
                  x-kubernetes-validations:
                    - rule: '!(self) || (oldSelf.hasValue() && oldSelf.value())'
                      optionalOldSelf: true
                      message: 'resourceManager is not supported: Berth does not place containers for GPU Aware Scheduling. Remove the field; sharedDevNum shares GPUs without it'
              x-kubernetes-validations:
                - rule: "!(has(self.preferredAllocationPolicy) && self.preferredAllocationPolicy != 'none' && (!has(self.sharedDevNum) || self.sharedDevNum == 1)) || (oldSelf.hasValue() && has(oldSelf.value().preferredAllocationPolicy) && oldSelf.value().preferredAllocationPolicy != 'none' && (!has(oldSelf.value().sharedDevNum) || oldSelf.value().sharedDevNum == 1))"
                  optionalOldSelf: true
                  fieldPath: .preferredAllocationPolicy
                  message: balanced and packed need a sharedDevNum above 1
                - rule: "!(has(self.allowIDs) && self.allowIDs != '') || !(has(self.denyIDs) && self.denyIDs != '')"
                  fieldPath: .denyIDs
                  message: allowIDs and denyIDs do not go together
            status:
              type: object
              properties:
                desiredNumberScheduled:
                  type: integer
                  format: int32
                  description: The nodes that it selects.
                numberReady:
                  type: integer
                  format: int32
                  description: Those of them that are ready and on which it is in force.
                nodeNames:
                  description: Those whose agents have answered for its current generation.
                  type: array
                  items:
                    type: string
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
                controlledDaemonSet:
                  description: Never set, since Berth makes no DaemonSet.
                  type: object
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    namespace:
                      type: string
                    name:
                      type: string
                    uid:
                      type: string
                    resourceVersion:
                      type: string
                    fieldPath:
                      type: string
              required:
                - desiredNumberScheduled
                - numberReady
          description: Says on which nodes and how Intel's GPU devices are served.
