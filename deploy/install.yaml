# Berth's agent on every Linux node. Needs Kubernetes 1.30 or later.
apiVersion: v1
kind: Namespace
metadata:
  name: berth-system
  labels:
    app.kubernetes.io/name: berth
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-agent
  namespace: berth-system
  labels:
    app.kubernetes.io/name: berth
---
# RBAC cannot confine an agent to its own Node, or to labels. This policy does, so it comes before the role.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-agent
  labels:
    app.kubernetes.io/name: berth
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes]
  matchConditions:
    - name: by-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:berth-system:berth-agent'
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: oldLabels
      expression: oldObject.metadata.?labels.orValue({})
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: changedLabels
      expression: >-
        variables.labels.filter(key, variables.labels[?key] != variables.oldLabels[?key]) +
        variables.oldLabels.filter(key, !(key in variables.labels))
    - name: changedAnnotations
      expression: >-
        variables.annotations.filter(key, variables.annotations[?key] != variables.oldAnnotations[?key]) +
        variables.oldAnnotations.filter(key, !(key in variables.annotations))
  validations:
    - message: an agent may change only the Node that it runs on
      reason: Forbidden
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
    - message: an agent may change only hardware labels
      reason: Forbidden
      expression: >-
        variables.changedLabels.all(key, [
          'feature.node.kubernetes.io/', 'intel.feature.node.kubernetes.io/', 'gpu.intel.com/',
          'nvidia.com/', 'amd.com/gpu.', 'beta.amd.com/gpu.'
        ].exists(prefix, key.startsWith(prefix)))
    - message: an agent may change only its own annotation
      reason: Forbidden
      expression: variables.changedAnnotations.all(key, key == 'berth.dev/owned-labels')
    - message: an agent may not change a Node's spec, owners or finalizers
      reason: Forbidden
      expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-agent
  labels:
    app.kubernetes.io/name: berth
spec:
  policyName: berth-agent
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-agent
  labels:
    app.kubernetes.io/name: berth
rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-agent
  labels:
    app.kubernetes.io/name: berth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth-agent
subjects:
  - kind: ServiceAccount
    name: berth-agent
    namespace: berth-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: berth-agent
  namespace: berth-system
  labels:
    app.kubernetes.io/name: berth
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/component: agent
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: berth
        app.kubernetes.io/component: agent
    spec:
      serviceAccountName: berth-agent
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 10
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: localhost/berth:0.1.0
          imagePullPolicy: IfNotPresent
          args: [agent, --standalone, --host-root=/host, '--listen=:9440']
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: metrics
              containerPort: 9440
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 10
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests: { cpu: 10m, memory: 96Mi }
            # Leaves room for the NVML child.
            limits: { memory: 384Mi }
          securityContext:
            # NVML, the kernel log and AMD's topology all need access to the host's devices.
            privileged: true
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: device-plugins, mountPath: /host/var/lib/kubelet/device-plugins }
            - { name: pod-resources, mountPath: /host/var/lib/kubelet/pod-resources, readOnly: true }
            - { name: sys, mountPath: /host/sys, readOnly: true }
            - { name: proc, mountPath: /host/proc, readOnly: true }
            - { name: dev, mountPath: /host/dev, readOnly: true }
            - { name: usr, mountPath: /host/usr, readOnly: true }
            - { name: boot, mountPath: /host/boot, readOnly: true }
            - { name: os-release, mountPath: /host/etc/os-release, readOnly: true }
            # NVIDIA's driver container mounts its files here, perhaps after the agent has started.
            - { name: nvidia, mountPath: /host/run/nvidia, readOnly: true, mountPropagation: HostToContainer }
      volumes:
        - { name: device-plugins, hostPath: { path: /var/lib/kubelet/device-plugins } }
        - { name: pod-resources, hostPath: { path: /var/lib/kubelet/pod-resources } }
        - { name: sys, hostPath: { path: /sys } }
        - { name: proc, hostPath: { path: /proc } }
        - { name: dev, hostPath: { path: /dev } }
        - { name: usr, hostPath: { path: /usr } }
        - { name: boot, hostPath: { path: /boot } }
        - { name: os-release, hostPath: { path: /etc/os-release, type: File } }
        - { name: nvidia, hostPath: { path: /run/nvidia, type: DirectoryOrCreate } }
