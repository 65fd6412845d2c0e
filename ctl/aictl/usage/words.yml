---
# English, then Chinese.
title: [Usage report, 资源使用报告]
period: [Period, 统计时段]
note:
  - >-
    Hours count what jobs held, busy or not, within the period. A pod on a node counts one machine-hour an hour, and a slice
    counts as its part of a card. Storage is the last daily count in the period.
  - 各项时长按作业在统计时段内占用的资源计算，不论是否繁忙。每个 Pod 在节点上运行一小时计一个机时，切片按其占整卡的比例计算。存储量取时段内最后一次每日统计。
empty: [Nothing in this period., 本时段内无记录。]
cluster: [Cluster, 集群]
group: [Node group, 节点组]
node: [Node, 节点]
tenant: [Tenant, 租户]
user: [User, 用户]
sizes: [Jobs by size, 作业规模分布]
lengths: [Jobs by length, 作业时长分布]
jobs: [Jobs, 作业数]
machine_hours: [Machine-hours, 机时]
core_hours: [Core-hours, 核时]
card_hours: [Card-hours, 卡时]
cores: [Cores, 核数]
cards: [Cards, 卡数]
cores_held_percent: [Cores held %, CPU 分配率 %]
cards_held_percent: [Cards held %, 加速卡分配率 %]
cores_busy_percent: [Cores busy %, CPU 利用率 %]
cards_busy_percent: [Cards busy %, 加速卡利用率 %]
storage_gb: [Storage GB, 存储 GB]
no card: [no card, 无卡]
part of a card: [part of a card, 不足 1 卡]
1 card: [1 card, 1 卡]
2-4 cards: [2-4 cards, 2-4 卡]
5-8 cards: [5-8 cards, 5-8 卡]
9+ cards: [9+ cards, 9 卡及以上]
to 10 min: [to 10 min, 10 分钟以内]
10-60 min: [10-60 min, 10-60 分钟]
1-8 h: [1-8 h, 1-8 小时]
8-24 h: [8-24 h, 8-24 小时]
over 24 h: [over 24 h, 24 小时以上]
