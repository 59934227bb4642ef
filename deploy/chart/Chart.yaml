apiVersion: v2
name: berth
description: GPUs, NPUs and FPGAs on Kubernetes, with one install
type: application
version: 0.1.0
appVersion: 0.1.0
# The admission policies need a token that names its node.
kubeVersion: '>=1.30.0-0'
