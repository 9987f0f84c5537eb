{{- include "benchgate.refusals" .Values }}
{{- $name := include "benchgate.name" . }}
{{- $env := dict
  "BENCHGATE_HOST" "0.0.0.0"
  "BENCHGATE_PORT" 3737
  "BENCHGATE_GRPC_PORT" 3738
  "BENCHGATE_BEHIND_PROXY" true
  "BENCHGATE_PUBLIC_URL" .Values.publicUrl
  "BENCHGATE_GRPC_ADDRESS" .Values.grpcAddress
  "BENCHGATE_DATA_DIR" "/data"
  "BENCHGATE_ARTIFACT_DIR" "/shared/artifacts"
  "BENCHGATE_AUDIT_HEADS_DIR" "/shared/audit-heads"
  "BENCHGATE_DRAIN_DELAY_MS" (mul .Values.drainDelaySeconds 1000)
}}
{{- range $variable, $value := .Values.env }}
  {{- if or (hasKey $env $variable) (eq $variable "BENCHGATE_REPLICA_HOST") }}
    {{- fail (printf "env.%s is set by the chart." $variable) }}
  {{- end }}
  {{- $_ := set $env $variable $value }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "benchgate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if eq .Values.storage.accessMode "ReadWriteMany" }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "benchgate.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "benchgate.labels" . | nindent 8 }}
      annotations:
        checksum/secrets: {{ toJson .Values.secrets | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # They would set BENCHGATE_PORT and BENCHGATE_GRPC_PORT to the services' URLs.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "benchgate.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args: [gateway]
          ports:
            - { name: http, containerPort: {{ $env.BENCHGATE_PORT }} }
            - { name: grpc, containerPort: {{ $env.BENCHGATE_GRPC_PORT }} }
          envFrom:
            - secretRef: { name: {{ .Values.existingSecret | default $name | quote }} }
          env:
            # By name as well, so that a Secret without them stops the pod. It would make its own of each.
            {{- range list "DATABASE_URL" "BENCHGATE_SECRET" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: { name: {{ $.Values.existingSecret | default $name | quote }}, key: {{ . }} }
            {{- end }}
            - name: BENCHGATE_REPLICA_HOST
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            {{- range $variable, $value := $env }}
            - { name: {{ $variable }}, value: {{ quote $value }} }
            {{- end }}
          # Five minutes for migrations.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # Not /readyz: without Postgres that fails on every replica at once, and Stop could reach none.
          # Kubernetes takes a stopping pod out of its services by itself.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: shared, mountPath: /shared }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: shared
          persistentVolumeClaim: { claimName: {{ .Values.storage.existingClaim | default $name | quote }} }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
