---
version: "0.1"
log: {level: warn, accesslog: {disabled: true}}
storage:
  filesystem: {rootdirectory: /store}
  delete: {enabled: true}
http: {addr: "127.0.0.1:5001", relativeurls: true}
