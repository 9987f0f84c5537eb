apiVersion: v2
name: benchgate
description: The benchgate gateway, as replicas on a Postgres server that you provide.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
