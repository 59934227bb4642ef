# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadpriorityclasses.kueue.x-k8s.io
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: e02530814d67310af4aa
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: WorkloadPriorityClass
    listKind: WorkloadPriorityClassList
    plural: workloadpriorityclasses
    singular: workloadpriorityclass
    shortNames:
      - wpc
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2'
      additionalPrinterColumns:
        - name: Value
          type: integer
          jsonPath: .value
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
            value:
              type: integer
              format: int32
            description:
              type: string
              maxLength: 2048
          required:
            - value
    - name: v1beta2
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Value
          type: integer
          jsonPath: .value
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
            value:
              type: integer
              format: int32
            description:
              type: string
              maxLength: 2048
          required:
            - value
