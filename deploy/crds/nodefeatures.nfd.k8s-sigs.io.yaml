# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeatures.nfd.k8s-sigs.io
  labels:
    berth.dev/module: features
  annotations:
    berth.dev/digest: 0eea38a2c108a9bc20ee
spec:
  group: nfd.k8s-sigs.io
  scope: Namespaced
  names:
    kind: NodeFeature
    listKind: NodeFeatureList
    plural: nodefeatures
    singular: nodefeature
  versions:
    - name: v1alpha1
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
          required:
            - spec
          description: What a third party knows of the node named by the label nfd.node.kubernetes.io/node-name.
