---
apiVersion: v2
name: registry
version: 1.0.0
