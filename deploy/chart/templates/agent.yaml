{{- $agent := .Values.agent -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: berth-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.selector" "agent" | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "berth.selector" "agent" | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ toJson $agent.maxUnavailable }}
  template:
    metadata: {{- include "berth.podMetadata" (dict "name" "agent" "values" $agent) | nindent 6 }}
    spec:
      serviceAccountName: berth-agent
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      {{- include "berth.fields" (pick $agent "priorityClassName" "nodeSelector" "affinity" "tolerations") | indent 6 }}
      {{- include "berth.fields" (pick .Values "imagePullSecrets") | indent 6 }}
      containers:
        - name: agent
          {{- include "berth.image" . | nindent 10 }}
          args:
            - agent
            {{- if .Values.standalone }}
            - --standalone
            {{- end }}
            - --host-root=/host
            - --listen=:9440
            - --log-level={{ $agent.logLevel }}
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
          ports:
            - { name: metrics, containerPort: 9440 }
          # Sees the first readiness within a second, which the next probe could do only at a lasting cost in CPU.
          # It never gives up: a restart brings an agent neither its policy nor a working driver.
          startupProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 1
            failureThreshold: 2147483647
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 30
            timeoutSeconds: 5
          {{- include "berth.fields" (pick $agent "resources") | indent 10 }}
          securityContext:
            # NVML, the kernel log and AMD's topology all need access to the host's devices.
            privileged: true
            readOnlyRootFilesystem: true
          {{- $mounts := include "berth.hostPaths" . | fromYamlArray }}
          volumeMounts:
            {{- range $mounts }}
            - name: {{ .name }}
              mountPath: /host{{ .path }}
              {{- include "berth.fields" (dict "readOnly" (not .written) "mountPropagation" .propagation) | indent 14 }}
            {{- end }}
      volumes:
        {{- range $mounts }}
        - name: {{ .name }}
          hostPath: { path: {{ .source | default .path | quote }}, type: {{ .type | default "DirectoryOrCreate" }} }
        {{- end }}
