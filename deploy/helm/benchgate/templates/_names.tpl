{{- define "benchgate.name" -}}
{{ contains "benchgate" .Release.Name | ternary .Release.Name (printf "%s-benchgate" .Release.Name) | trunc 58 | trimSuffix "-" }}
{{- end }}

{{- define "benchgate.labels" -}}
app.kubernetes.io/name: benchgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
