---
addons_timeout: 900
