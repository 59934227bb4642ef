# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: acceleratorfunctions.fpga.intel.com
  labels:
    berth.dev/module: devices
  annotations:
    berth.dev/digest: 85da7b295a205f18794c
spec:
  group: fpga.intel.com
  scope: Namespaced
  names:
    kind: AcceleratorFunction
    listKind: AcceleratorFunctionList
    plural: acceleratorfunctions
    singular: acceleratorfunction
    shortNames:
      - af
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
                afuId:
                  type: string
                  pattern: ^[0-9a-f]{8,40}$
                  description: The ID of the function, or the hash of an OpenCL bitstream.
                interfaceId:
                  type: string
                  pattern: ^[0-9a-f]{8,32}$
                  description: The ID of a region's interface, in hexadecimal.
                mode:
                  type: string
                  pattern: ^af|region$
                  description: With af, a pod gets a port that holds the function. With region, one is programmed for it.
              required:
                - afuId
                - interfaceId
                - mode
            status:
              type: object
              properties: {}
          required:
            - spec
          description: Lets pods in its namespace ask for an FPGA function as fpga.intel.com/<its name>.
