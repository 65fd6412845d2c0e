---
apiVersion: v2
name: workspaces
version: 1.0.0
