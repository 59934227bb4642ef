{{/* What the agent sees under /host. A folder that a host lacks is created, so that the pod still starts. */}}
{{- define "berth.hostPaths" -}}
{{- $root := clean .Values.agent.kubeletRoot -}}
# The kubelet keeps this folder here wherever its root is.
- { name: device-plugins, path: /var/lib/kubelet/device-plugins, written: true }
- { name: state, path: /var/lib/berth, written: true }
- { name: plugins-registry, path: /var/lib/kubelet/plugins_registry, source: {{ print $root "/plugins_registry" | quote }}, written: true }
- { name: cdi, path: /var/run/cdi, written: true }
- { name: pod-resources, path: /var/lib/kubelet/pod-resources, source: {{ print $root "/pod-resources" | quote }} }
{{- range list "sys" "proc" "dev" "etc" "usr" "lib" "boot" }}
{{- if not (has (print "/" .) $.Values.agent.skipHostPaths) }}
- { name: {{ . }}, path: /{{ . }} }
{{- end }}
{{- end }}
# The parts of sysfs in which QAT, DSA and IAA are bound and provisioned.
{{- range list "bus" "devices" }}
{{- if not (has (print "/sys/" .) $.Values.agent.skipHostPaths) }}
- { name: sys-{{ . }}, path: /sys/{{ . }}, written: true }
{{- end }}
{{- end }}
# NVIDIA's driver container mounts its files here, perhaps after the agent has started.
- { name: nvidia, path: /run/nvidia, propagation: HostToContainer }
{{- end }}
