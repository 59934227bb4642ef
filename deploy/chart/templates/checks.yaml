{{- include "berth.defaultSettings" . -}}
{{- /* What the values schema cannot say, or cannot say clearly. */ -}}
{{- range .Values.features.taintKeys }}
{{- if and (regexMatch (include "berth.reservedKeys" $) .) (not (regexMatch (include "berth.featureKeys" $) .)) }}
{{- fail (printf "features.taintKeys: %s is under kubernetes.io, k8s.io or berth.dev, which agents may not write" .) }}
{{- end }}
{{- end }}
{{- if .Values.standalone }}
{{- range $module, $defaults := (.Files.Get "generated.yaml" | fromYaml).defaults }}
{{- if ne (toJson $defaults) (toJson (get $.Values $module)) }}
{{- fail (printf "%s: these values reach agents through the coordinator, so they cannot be set with standalone" $module) }}
{{- end }}
{{- end }}
{{- end }}
