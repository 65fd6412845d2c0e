---
# A panel is its unit, its legend and its query. A choice is a label to filter by, and the series that has its values.
cluster:
  panels:
    Hosts that answer: [none, hosts, 'sum(up{job="agent"})']
    Nodes that are Ready: [none, nodes, 'sum(aictl_node_ready)']
    CPU: [percentunit, '{{host}}', 'aictl:host_cpu_ratio']
    Card load: [percentunit, '{{vendor}}', 'avg by (vendor) (aictl:card_utilization_ratio)']
    Cards held: [none, '{{kind}}', 'sum by (kind) (aictl_pod_cards)']
    Pods that wait: [none, pods, 'aictl_pods_waiting']
    API requests: [reqps, '{{code}}', 'sum by (code) (rate(apiserver_request_total[5m]))']
    etcd's size: [bytes, '{{host}}', 'etcd_mvcc_db_total_size_in_bytes']
node:
  choices: {host: node_load1}
  panels:
    CPU: [percentunit, '{{host}}', 'aictl:host_cpu_ratio{host=~"$host"}']
    Free memory: [bytes, '{{host}}', 'node_memory_MemAvailable_bytes{host=~"$host"}']
    Load: [none, '{{host}}', 'node_load1{host=~"$host"}']
    Pods: [none, '{{host}}', 'kubelet_running_pods{host=~"$host"}']
    Services that run: [none, '{{host}} {{unit}}', 'aictl_service_active{host=~"$host"}']
    Cards' power: [watt, '{{host}}', 'sum by (host) (aictl:card_power_watts{host=~"$host"})']
card:
  choices: {host: 'aictl:card_temperature_celsius'}
  panels:
    Load: [percentunit, '{{host}} {{card}}', 'aictl:card_utilization_ratio{host=~"$host"}']
    Memory: [bytes, '{{host}} {{card}}', 'aictl:card_memory_used_bytes{host=~"$host"}']
    Temperature: [celsius, '{{host}} {{card}}', 'aictl:card_temperature_celsius{host=~"$host"}']
    Power: [watt, '{{host}} {{card}}', 'aictl:card_power_watts{host=~"$host"}']
    Uncorrected errors: [none, '{{host}} {{card}}', 'aictl:card_uncorrected_errors{host=~"$host"}']
job:
  choices: {namespace: aictl_pod_cores, name: aictl_pod_cores}
  panels:
    Cards held: [none, '{{user}} {{name}}', 'sum by (user, name) (aictl_pod_cards{namespace=~"$namespace", name=~"$name"})']
    Cores in use: [none, '{{user}} {{name}}', 'sum by (user, name) (aictl:pod_cpu_cores{namespace=~"$namespace", name=~"$name"})']
    Memory: [bytes, '{{user}} {{name}}', 'sum by (user, name) (aictl:pod_memory_bytes{namespace=~"$namespace", name=~"$name"})']
    Card load: [percentunit, '{{user}} {{name}}', 'avg by (user, name) (aictl:pod_card_ratio{namespace=~"$namespace", name=~"$name"})']
tenant:
  choices: {namespace: aictl_quota_used_ratio}
  panels:
    Quota in use: [percentunit, '{{namespace}} {{resource}}', 'aictl_quota_used_ratio{namespace=~"$namespace"}']
    Cards held: [none, '{{namespace}} {{user}}', 'sum by (namespace, user) (aictl_pod_cards{namespace=~"$namespace"})']
    Cores held: [none, '{{namespace}} {{kind}}', 'sum by (namespace, kind) (aictl_pod_cores{namespace=~"$namespace"})']
    Card load: [percentunit, '{{namespace}}', 'avg by (namespace) (aictl:pod_card_ratio{namespace=~"$namespace"})']
storage:
  panels:
    Shares in use: [percentunit, '{{path}}', 'max by (path) (1 - aictl_mount_free_bytes / aictl_mount_bytes)']
    Hosts that reach each share: [none, '{{path}}', 'sum by (path) (aictl_mount_up)']
    Disks in use: [percentunit, '{{host}} {{mountpoint}}', 'aictl:disk_used_ratio']
    Read: [Bps, '{{host}}', 'sum by (host) (rate(node_disk_read_bytes_total[5m]))']
    Written: [Bps, '{{host}}', 'sum by (host) (rate(node_disk_written_bytes_total[5m]))']
network:
  panels:
    Received: [Bps, '{{host}} {{device}}', 'rate(node_network_receive_bytes_total[5m])']
    Sent: [Bps, '{{host}} {{device}}', 'rate(node_network_transmit_bytes_total[5m])']
    Errors: [pps, '{{host}} {{device}}', 'rate(node_network_receive_errs_total[5m])']
    Time for an agent to answer: [s, '{{host}}', 'scrape_duration_seconds{job="agent"}']
    Into the switches: [Bps, '{{host}} {{ifName}}', 'rate(ifHCInOctets[5m])']
    Out of the switches: [Bps, '{{host}} {{ifName}}', 'rate(ifHCOutOctets[5m])']
