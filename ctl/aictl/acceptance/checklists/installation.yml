---
# For each delivery of servers, whatever was tendered.
format: 1
title: {en: Installation, zh: 安装检查}
clauses:
  - id: I1
    demand: {en: Each server matches its profile, zh: 各服务器与硬件配置一致}
    check: profiles
  - id: I2
    demand: {en: Each server is a working node, zh: 各服务器均为就绪节点}
    check: nodes
  - id: I3
    demand: {en: A backup can be restored, zh: 备份可恢复}
    check: drill
    figures: {name: restore}
  - id: I4
    demand:
      en: 'The rack bears each server''s weight: 30 to 40 kg with 8 cards'
      zh: 机柜承重满足要求：8 卡服务器 30 至 40 kg
    check: manual
  - id: I5
    demand: {en: Each intake has a gap of at least 10 cm, zh: 进风口留有至少 10 cm 间隙}
    check: manual
  - id: I6
    demand: {en: 'Each card is seated, and has its own power lead', zh: 各卡安装到位，均有独立供电线}
    check: manual
  - id: I7
    demand: {en: Training across two servers keeps 70% of their speed, zh: 跨两台服务器训练时保持 70% 的速度}
    check: scaling
    figures: {cards: 8, nodes: 2, percent: 70}
