---
apiVersion: v2
name: gateway
version: 1.0.0
