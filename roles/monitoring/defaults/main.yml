---
monitoring_card_interval: 10
