# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fpgaregions.fpga.intel.com
  labels:
    berth.dev/module: devices
  annotations:
    berth.dev/digest: 6c06da8a6fb3a30056d4
spec:
  group: fpga.intel.com
  scope: Namespaced
  names:
    kind: FpgaRegion
    listKind: FpgaRegionList
    plural: fpgaregions
    singular: fpgaregion
    shortNames:
      - fpga
  versions:
    - name: v2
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
                interfaceId:
                  type: string
                  pattern: ^[0-9a-f]{8,32}$
                  description: The ID of a region's interface, in hexadecimal.
              required:
                - interfaceId
            status:
              type: object
              properties: {}
          required:
            - spec
          description: Lets pods in its namespace ask for an FPGA region to program, as fpga.intel.com/<its name>.
