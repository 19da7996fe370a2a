{{- if eq (empty .Values.config) (empty .Values.existingConfigMap) }}
{{- fail "give the configuration in one way: --set-file config=holdfast.yaml, or existingConfigMap" }}
{{- end }}
{{- with .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "holdfast.metadata" $ | nindent 2 }}
data:
  holdfast.yaml: {{ kindIs "string" . | ternary . (toYaml .) | toJson }}
{{- end }}
