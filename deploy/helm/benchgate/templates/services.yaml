{{- range $protocol := list "http" "grpc" }}
{{- $service := (get $.Values $protocol).service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "benchgate.name" $ }}-{{ $protocol }}
  labels: {{- include "benchgate.labels" $ | nindent 4 }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  selector: {{- include "benchgate.labels" $ | nindent 4 }}
  ports:
    # A service mesh would take a port named "grpc" for plain text.
    - { name: {{ eq $protocol "grpc" | ternary "tls" "http" }}, port: {{ $service.port }}, targetPort: {{ $protocol }} }
{{- end }}
