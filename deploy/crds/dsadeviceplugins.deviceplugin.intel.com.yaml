# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dsadeviceplugins.deviceplugin.intel.com
  labels:
    berth.dev/module: devices
  annotations:
    berth.dev/digest: d375c937362c93c8a328
spec:
  group: deviceplugin.intel.com
  scope: Cluster
  names:
    kind: DsaDevicePlugin
    listKind: DsaDevicePluginList
    plural: dsadeviceplugins
    singular: dsadeviceplugin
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
                  description: Any value switches provisioning on. No image is pulled.
                  type: string
                provisioningConfig:
                  description: A ConfigMap in Berth's namespace that says how to provision.
                  type: string
                sharedDevNum:
                  description: How many containers can hold each device at once. 1, if absent.
                  type: integer
                  minimum: 1
                driver:
                  default: idxd
                  description: Serves work queues, or whole devices.
                  type: string
                  enum:
                    - idxd
                    - vfio-pci
              x-kubernetes-validations:
                - rule: "!(has(self.provisioningConfig) && self.provisioningConfig != '') || (has(self.initImage) && self.initImage != '')"
                  fieldPath: .provisioningConfig
                  message: provisioningConfig needs initImage, which switches provisioning on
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
          description: Says on which nodes and how Intel's DSA devices are served.
