{{- /* An edge asks for this one name in its TLS handshake, whatever address it dials. */}}
{{- $hosts := dict "http" (urlParse .Values.publicUrl).hostname "grpc" "link.benchgate.internal" }}
{{- range $protocol, $host := $hosts }}
{{- $values := get $.Values $protocol }}
{{- $name := printf "%s-%s" (include "benchgate.name" $) $protocol }}
{{- if $values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "benchgate.labels" $ | nindent 4 }}
  annotations: {{ toJson $values.ingress.annotations }}
spec:
  {{- with $values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if eq $protocol "http" }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ $name }}
                port: { number: {{ $values.service.port }} }
{{- end }}
{{- end }}
