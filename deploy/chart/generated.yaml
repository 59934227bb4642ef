# Made by `npm run generate`. Do not edit.
defaults:
  devices:
    enabled: true
    allowedHostPaths: []
    nvidia:
      config:
        name: ''
        map: {}
        default: ''
        fallbackStrategies:
          - named
          - single
    amd:
      resourceNaming: single
  features:
    enabled: true
    namespaces: []
    taintKeys: []
    instance: ''
    master: {}
    worker: {}
    topology:
      enabled: false
      excludeList: {}
rights:
  agent:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - berth.dev
      resources:
        - nodepolicies
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - berth.dev
      resources:
        - nodeinventories
      verbs:
        - get
        - list
        - watch
        - create
        - update
    - apiGroups:
        - resource.k8s.io
      resources:
        - resourceslices
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - resource.k8s.io
      resources:
        - resourceclaims
      verbs:
        - get
    - apiGroups:
        - ''
      resources:
        - nodes/status
      verbs:
        - patch
    - apiGroups:
        - topology.node.k8s.io
      resources:
        - noderesourcetopologies
      verbs:
        - get
        - create
        - update
        - delete
  standaloneAgent:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - ''
      resources:
        - nodes/status
      verbs:
        - patch
  coordinator:
    - apiGroups:
        - berth.dev
      resources:
        - nodepolicies
      verbs:
        - get
        - list
        - watch
        - create
        - update
        - patch
        - delete
    - apiGroups:
        - berth.dev
      resources:
        - nodeinventories
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingwebhookconfigurations
      resourceNames:
        - berth
      verbs:
        - get
        - list
        - watch
        - update
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingwebhookconfigurations
      resourceNames:
        - berth
      verbs:
        - get
        - list
        - watch
        - update
    - apiGroups:
        - ''
      resources:
        - events
      verbs:
        - create
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - daemonsets
      verbs:
        - list
        - watch
    - apiGroups:
        - authorization.k8s.io
      resources:
        - subjectaccessreviews
      verbs:
        - create
    - apiGroups:
        - berth.dev
      resources:
        - devicepolicies
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - berth.dev
      resources:
        - devicepolicies/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - gpudeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - gpudeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - npudeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - npudeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - fpgadeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - fpgadeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - qatdeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - qatdeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - sgxdeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - sgxdeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - dsadeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - dsadeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - iaadeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - iaadeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - dlbdeviceplugins
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - deviceplugin.intel.com
      resources:
        - dlbdeviceplugins/status
      verbs:
        - patch
    - apiGroups:
        - resource.k8s.io
      resources:
        - deviceclasses
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - fpga.intel.com
      resources:
        - acceleratorfunctions
      verbs:
        - list
    - apiGroups:
        - fpga.intel.com
      resources:
        - fpgaregions
      verbs:
        - list
    - apiGroups:
        - ''
      resources:
        - pods
      verbs:
        - list
        - watch
    - apiGroups:
        - nfd.k8s-sigs.io
      resources:
        - nodefeatures
      verbs:
        - get
        - list
        - watch
        - delete
    - apiGroups:
        - nfd.k8s-sigs.io
      resources:
        - nodefeaturerules
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - nfd.k8s-sigs.io
      resources:
        - nodefeaturegroups
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - nfd.k8s-sigs.io
      resources:
        - nodefeaturegroups/status
      verbs:
        - patch
    - apiGroups:
        - nfd.kubernetes.io
      resources:
        - nodefeaturediscoveries
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - nfd.kubernetes.io
      resources:
        - nodefeaturediscoveries/status
      verbs:
        - patch
    - apiGroups:
        - nfd.opni.io
      resources:
        - nodefeaturediscoveries
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - nfd.opni.io
      resources:
        - nodefeaturediscoveries/status
      verbs:
        - patch
    - apiGroups:
        - nfd.openshift.io
      resources:
        - nodefeaturediscoveries
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - nfd.openshift.io
      resources:
        - nodefeaturediscoveries/status
      verbs:
        - patch
    - apiGroups:
        - topology.node.k8s.io
      resources:
        - noderesourcetopologies
      verbs:
        - delete
    - apiGroups:
        - ''
      resources:
        - namespaces
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - apiextensions.k8s.io
      resources:
        - customresourcedefinitions
      resourceNames:
        - nodepolicies.berth.dev
        - nodeinventories.berth.dev
        - devicepolicies.berth.dev
        - gpudeviceplugins.deviceplugin.intel.com
        - npudeviceplugins.deviceplugin.intel.com
        - fpgadeviceplugins.deviceplugin.intel.com
        - qatdeviceplugins.deviceplugin.intel.com
        - sgxdeviceplugins.deviceplugin.intel.com
        - dsadeviceplugins.deviceplugin.intel.com
        - iaadeviceplugins.deviceplugin.intel.com
        - dlbdeviceplugins.deviceplugin.intel.com
        - acceleratorfunctions.fpga.intel.com
        - fpgaregions.fpga.intel.com
        - nodefeatures.nfd.k8s-sigs.io
        - nodefeaturerules.nfd.k8s-sigs.io
        - nodefeaturegroups.nfd.k8s-sigs.io
        - nodefeaturediscoveries.nfd.kubernetes.io
        - nodefeaturediscoveries.nfd.opni.io
        - nodefeaturediscoveries.nfd.openshift.io
        - noderesourcetopologies.topology.node.k8s.io
      verbs:
        - get
        - list
        - watch
        - create
        - patch
  ownNamespace:
    - apiGroups:
        - ''
      resources:
        - configmaps
      resourceNames:
        - berth-settings
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - berth-coordinator
      verbs:
        - get
        - list
        - watch
        - update
    - apiGroups:
        - ''
      resources:
        - secrets
      resourceNames:
        - berth-webhook-tls
      verbs:
        - get
        - list
        - watch
        - create
        - patch
    - apiGroups:
        - ''
      resources:
        - configmaps
      verbs:
        - get
        - list
        - watch
userRoles:
  - name: berth-core-view
    module: core
    aggregateTo:
      - view
    rules:
      - apiGroups:
          - berth.dev
        resources:
          - nodepolicies
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - berth.dev
        resources:
          - nodeinventories
        verbs:
          - get
          - list
          - watch
  - name: berth-devices-view
    module: devices
    aggregateTo:
      - view
    rules:
      - apiGroups:
          - berth.dev
        resources:
          - devicepolicies
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - gpudeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - npudeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - fpgadeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - qatdeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - sgxdeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - dsadeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - iaadeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - deviceplugin.intel.com
        resources:
          - dlbdeviceplugins
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - fpga.intel.com
        resources:
          - acceleratorfunctions
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - fpga.intel.com
        resources:
          - fpgaregions
        verbs:
          - get
          - list
          - watch
  - name: berth-features-view
    module: features
    aggregateTo:
      - view
    rules:
      - apiGroups:
          - nfd.k8s-sigs.io
        resources:
          - nodefeatures
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - nfd.k8s-sigs.io
        resources:
          - nodefeaturerules
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - nfd.k8s-sigs.io
        resources:
          - nodefeaturegroups
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - nfd.kubernetes.io
        resources:
          - nodefeaturediscoveries
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - nfd.opni.io
        resources:
          - nodefeaturediscoveries
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - nfd.openshift.io
        resources:
          - nodefeaturediscoveries
        verbs:
          - get
          - list
          - watch
      - apiGroups:
          - topology.node.k8s.io
        resources:
          - noderesourcetopologies
        verbs:
          - get
          - list
          - watch
  - name: berth-features-edit
    module: features
    aggregateTo:
      - edit
      - admin
    rules:
      - apiGroups:
          - nfd.k8s-sigs.io
        resources:
          - nodefeaturegroups
        verbs:
          - create
          - update
          - patch
          - delete
          - deletecollection
agentReports:
  - apiGroups:
      - berth.dev
    apiVersions:
      - '*'
    resources:
      - nodeinventories
    operations:
      - CREATE
      - UPDATE
      - DELETE
  - apiGroups:
      - resource.k8s.io
    apiVersions:
      - '*'
    resources:
      - resourceslices
    operations:
      - CREATE
      - UPDATE
      - DELETE
  - apiGroups:
      - topology.node.k8s.io
    apiVersions:
      - '*'
    resources:
      - noderesourcetopologies
    operations:
      - CREATE
      - UPDATE
      - DELETE
validatedKinds:
  - devicepolicies.berth.dev
  - nodefeaturerules.nfd.k8s-sigs.io
  - nodefeaturegroups.nfd.k8s-sigs.io
  - nodefeaturediscoveries.nfd.kubernetes.io
  - nodefeaturediscoveries.nfd.opni.io
  - nodefeaturediscoveries.nfd.openshift.io
podConditions:
  sgx.devices.berth.dev: object.spec.?containers.orValue([]).exists(container, container.?resources.?limits.orValue({}).exists(name, name.startsWith('sgx.intel.com/'))) || object.spec.?initContainers.orValue([]).exists(container, container.?resources.?limits.orValue({}).exists(name, name.startsWith('sgx.intel.com/')))
  fpga.devices.berth.dev: object.spec.?containers.orValue([]).exists(container, container.?resources.?limits.orValue({}).exists(name, name.startsWith('fpga.intel.com/'))) || object.spec.?initContainers.orValue([]).exists(container, container.?resources.?limits.orValue({}).exists(name, name.startsWith('fpga.intel.com/')))
