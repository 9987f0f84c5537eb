{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "benchgate.name" . }}
  labels: {{- include "benchgate.labels" . | nindent 4 }}
  annotations:
    # The database is useless without BENCHGATE_SECRET.
    helm.sh/resource-policy: keep
data:
  {{- range $variable, $value := .Values.secrets }}
  {{ $variable }}: {{ toString $value | b64enc | quote }}
  {{- end }}
{{- end }}
