# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: noderesourcetopologies.topology.node.k8s.io
  labels:
    berth.dev/module: features
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/enhancements/pull/1870
    berth.dev/digest: 6e5d977352ec2ad985ee
spec:
  group: topology.node.k8s.io
  scope: Cluster
  names:
    kind: NodeResourceTopology
    listKind: NodeResourceTopologyList
    plural: noderesourcetopologies
    singular: noderesourcetopology
    shortNames:
      - node-res-topo
  versions:
    - name: v1alpha1
      served: true
      storage: false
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
            zones:
              type: array
              items:
                type: object
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  parent:
                    type: string
                  attributes:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      required:
                        - name
                        - value
                  costs:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        value:
                          type: integer
                      required:
                        - name
                        - value
                  resources:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        capacity:
                          x-kubernetes-int-or-string: true
                        allocatable:
                          x-kubernetes-int-or-string: true
                        available:
                          x-kubernetes-int-or-string: true
                      required:
                        - name
                        - capacity
                        - allocatable
                        - available
                required:
                  - name
                  - type
            topologyPolicies:
              type: array
              items:
                type: string
          required:
            - zones
            - topologyPolicies
    - name: v1alpha2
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
            zones:
              type: array
              items:
                type: object
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  parent:
                    type: string
                  attributes:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      required:
                        - name
                        - value
                  costs:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        value:
                          type: integer
                      required:
                        - name
                        - value
                  resources:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        capacity:
                          x-kubernetes-int-or-string: true
                        allocatable:
                          x-kubernetes-int-or-string: true
                        available:
                          x-kubernetes-int-or-string: true
                      required:
                        - name
                        - capacity
                        - allocatable
                        - available
                required:
                  - name
                  - type
            attributes:
              type: array
              items:
                type: object
                properties:
                  name:
                    type: string
                  value:
                    type: string
                required:
                  - name
                  - value
            topologyPolicies:
              type: array
              items:
                type: string
          required:
            - zones
          description: A node's resources by NUMA zone, for topology-aware schedulers.
