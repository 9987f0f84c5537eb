replicas: 2

image:
  # Build deploy/Dockerfile, and push it where your cluster can pull it.
  repository: benchgate
  # By default, the chart's appVersion.
  tag: ''
  pullSecrets: []

# What clients use, such as https://lab.example.com. The ingress, or a proxy of yours, ends its TLS.
publicUrl: ''
# What edges dial, such as edges.example.com:3738. It is written into join tokens.
grpcAddress: ''

# A Secret with DATABASE_URL, BENCHGATE_SECRET, and any other variable such as BENCHGATE_METRICS_TOKEN.
existingSecret: ''
# Or the same variables here, for the chart to make the Secret.
secrets: {}
# More variables from docs/configuration.md.
env: {}

# Holds the artifacts and the history's signed heads. Uninstalling keeps it.
storage:
  existingClaim: ''
  className: ''
  # Also that of an existing claim. ReadWriteOnce suits one replica, and makes each upgrade an outage.
  accessMode: ReadWriteMany
  # More than BENCHGATE_ARTIFACT_GB.
  size: 25Gi

http:
  service:
    type: ClusterIP
    port: 3737
    annotations: {}
  ingress:
    enabled: false
    className: ''
    tlsSecret: ''
    # For ingress-nginx: uploads of any size, and streams that are neither buffered nor cut.
    annotations:
      nginx.ingress.kubernetes.io/proxy-body-size: '0'
      nginx.ingress.kubernetes.io/proxy-buffering: 'off'
      nginx.ingress.kubernetes.io/proxy-request-buffering: 'off'
      nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'

# Edges trust only the gateway's own CA, so nothing in between may end their TLS.
grpc:
  service:
    # LoadBalancer, unless the ingress below is used.
    type: ClusterIP
    port: 3738
    annotations: {}
  ingress:
    enabled: false
    className: ''
    annotations:
      nginx.ingress.kubernetes.io/ssl-passthrough: 'true'

# How long a stopping replica goes on serving, until the balancers have dropped it.
drainDelaySeconds: 5
# At least 35 more than the drain delay.
terminationGracePeriodSeconds: 45

resources:
  requests: { cpu: 250m, memory: 512Mi }
podAnnotations: {}
nodeSelector: {}
tolerations: []
