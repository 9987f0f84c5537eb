{{/* Settings that would install, and then not work. */}}
{{- define "benchgate.refusals" -}}
{{- if not (regexMatch "^https://[^/]+/?$" .publicUrl) }}
  {{- fail "Set publicUrl to an https URL without a path, such as https://lab.example.com." }}
{{- end }}
{{- if not (regexMatch "^[^/ ]+:[0-9]+$" .grpcAddress) }}
  {{- fail "Set grpcAddress to the host:port that edges dial." }}
{{- end }}
{{- if and .existingSecret .secrets }}
  {{- fail "Give existingSecret or secrets, not both." }}
{{- end }}
{{- if not .existingSecret }}
  {{- if not .secrets.DATABASE_URL }}
    {{- fail "Set existingSecret, or secrets.DATABASE_URL: a pod cannot keep the embedded database." }}
  {{- end }}
  {{- if lt (len (toString .secrets.BENCHGATE_SECRET)) 32 }}
    {{- fail "Set secrets.BENCHGATE_SECRET to at least 32 random characters." }}
  {{- end }}
{{- end }}
{{- if not (has .storage.accessMode (list "ReadWriteMany" "ReadWriteOnce" "ReadWriteOncePod")) }}
  {{- fail "storage.accessMode must be one that can be written to." }}
{{- end }}
{{- if and (gt (int .replicas) 1) (ne .storage.accessMode "ReadWriteMany") }}
  {{- fail "Replicas share their artifacts, so several need storage.accessMode ReadWriteMany." }}
{{- end }}
{{- if lt (int .terminationGracePeriodSeconds) (add .drainDelaySeconds 35) }}
  {{- fail "terminationGracePeriodSeconds must be 35 more than drainDelaySeconds, or calls are cut off." }}
{{- end }}
{{- end }}
