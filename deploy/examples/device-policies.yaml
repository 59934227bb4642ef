# Integrated graphics apart from Arc cards, and shared among four containers.
apiVersion: berth.dev/v1alpha1
kind: DevicePolicy
metadata:
  name: integrated-graphics
spec:
  devices:
    families: [intel-gpu]
    addresses: ['0000:00:02.0']
  resource: example.com/igpu
  replicas: 4
---
# One card kept back for the console of one node.
apiVersion: berth.dev/v1alpha1
kind: DevicePolicy
metadata:
  name: console
spec:
  nodeSelector:
    matchLabels: { kubernetes.io/hostname: workstation-1 }
  devices:
    addresses: ['0000:01:00.0']
  exclude: true
---
# H100s through ResourceClaims, with the DeviceClass `h100`.
apiVersion: berth.dev/v1alpha1
kind: DevicePolicy
metadata:
  name: h100
spec:
  devices:
    models: ['*H100*']
  api: DRA
---
# A contained ECC error harms only the program that met it.
apiVersion: berth.dev/v1alpha1
kind: DevicePolicy
metadata:
  name: contained-errors
spec:
  devices:
    families: [nvidia-gpu]
  faults:
    ignore: [xid-94]
