# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
  labels:
    berth.dev/module: queues
  annotations:
    berth.dev/digest: 03ea40b53cc9d602847e
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Topology
    listKind: TopologyList
    plural: topologies
    singular: topology
    shortNames:
      - topo
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2'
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
                levels:
                  minItems: 1
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      nodeLabel:
                        type: string
                        minLength: 1
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                    required:
                      - nodeLabel
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: field is immutable
                    - rule: self.all(a, self.exists_one(b, a.nodeLabel == b.nodeLabel))
                      message: each level must have a label of its own
                    - rule: self.all(a, a.nodeLabel != 'kubernetes.io/hostname' || a.nodeLabel == self[size(self) - 1].nodeLabel)
                      message: kubernetes.io/hostname can only be the last level
              required:
                - levels
    - name: v1beta2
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
                levels:
                  minItems: 1
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      nodeLabel:
                        type: string
                        minLength: 1
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                    required:
                      - nodeLabel
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: field is immutable
                    - rule: self.all(a, self.exists_one(b, a.nodeLabel == b.nodeLabel))
                      message: each level must have a label of its own
                    - rule: self.all(a, a.nodeLabel != 'kubernetes.io/hostname' || a.nodeLabel == self[size(self) - 1].nodeLabel)
                      message: kubernetes.io/hostname can only be the last level
              required:
                - levels
