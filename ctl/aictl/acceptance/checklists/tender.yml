---
# A vocational college's tender: the platform (T), two GPU nodes (A), an NPU node (B), the array (N) and the switches (W).
format: 1
title: {en: The tender, zh: 招标要求}
clauses:
  - id: T1a
    demand: {en: 'A domestic, commercial platform', zh: 国产商业化平台}
    check: manual
    note: {en: aictl is neither. A vendor's platform can sit on it., zh: aictl 不属于此类，厂商平台可部署在其上。}
  - id: T1b
    demand:
      en: 'It covers data, development, training, model management, test and release'
      zh: 覆盖数据、开发、训练、模型管理、测试和发布
    check: manual
    note: {en: 'See T5 to T7, T20, E10, E11 and E16.', zh: 参见 T5 至 T7、T20、E10、E11 和 E16。}
  - id: T2a
    demand: {en: Isolated containers on Kubernetes, zh: 基于 Kubernetes 的隔离容器}
    check: nodes
  - id: T2b
    demand:
      en: 'Images of TensorFlow, Caffe, PyTorch, Paddle, MXNet and MindSpore'
      zh: 提供 TensorFlow、Caffe、PyTorch、Paddle、MXNet、MindSpore 镜像
    check: frameworks
    figures: {names: [tensorflow, caffe, pytorch, paddle, mxnet, mindspore]}
    note:
      en: 'MXNet and Caffe are no longer maintained, which is at odds with T3.'
      zh: MXNet 和 Caffe 已停止维护，与 T3 相矛盾。
  - id: T2c
    demand: {en: Public and custom images, zh: 支持公共镜像和自定义镜像}
    check: own-images
  - id: T3
    demand: {en: 'Software from the last year, which can be upgraded', zh: 软件为近一年内发布，且可升级}
    check: recent
    note: {en: It judges the pinned programs. Images carry no dates., zh: 检查对象为锁定的程序版本，镜像没有日期信息。}
  - id: T4a
    demand: {en: 'Several users and jobs at once, on CPUs and cards', zh: 多用户、多作业，CPU 与 GPU 混合运行}
    check: side-by-side
  - id: T4b
    demand: {en: A job on one card, zh: 单机单卡作业}
    check: job
    figures: {cards: 1}
  - id: T4c
    demand: {en: A job on many cards, zh: 单机多卡作业}
    check: job
    figures: {cards: 2}
  - id: T4d
    demand: {en: A job on many nodes, zh: 多机多卡作业}
    check: job
    figures: {cards: 2, nodes: 2}
  - id: T5a
    demand:
      en: 'Files on the web: create, delete, rename, edit and upload'
      zh: 网页文件管理：新建、删除、重命名、编辑、批量上传
    web: true
    check: web-files
  - id: T5b
    demand: {en: Permissions and zip download on the web, zh: 网页上设置权限和打包下载}
    web: true
    check: not-provided
    note:
      en: 'Offered instead: chmod and zip in the workspace''s terminal.'
      zh: 替代方案：在工作空间终端中使用 chmod 和 zip。
  - id: T5c
    demand: {en: 'Files are isolated, and can be shared', zh: 数据隔离与共享}
    check: file-isolation
  - id: T6a
    demand:
      en: 'Jupyter, a web shell and VS Code, on CPUs'
      zh: CPU 开发环境：Jupyter、Web Shell、VS Code
    web: true
    check: web-tools
  - id: T6b
    demand: {en: The same with a card, zh: GPU 开发环境：Jupyter、Web Shell、VS Code}
    web: true
    check: web-tools
    figures: {card: true}
  - id: T6c
    demand: {en: PyCharm, zh: 支持 PyCharm 接入}
    check: manual
    note: {en: 'By SSH, to a host with the role login.', zh: 通过 SSH 连接登录节点。}
  - id: T6d
    demand: {en: Installed packages survive a restart, zh: 已安装的软件包在重启后保留}
    web: true
    check: lasting-packages
    note:
      en: Only those of pip. Those of apt need a new image.
      zh: 仅限 pip 安装的软件包，apt 安装的需重建镜像。
  - id: T7a
    demand:
      en: 'A choice of replicas, cards, memory and card model, with live logs'
      zh: 可选择副本数、卡数、内存和卡型号，实时查看日志
    check: all-of
    figures: {clauses: [T4a, T4d]}
  - id: T7b
    demand: {en: A job's live usage, zh: 实时查看作业资源用量}
    check: job-series
  - id: T7c
    demand: {en: Distributed templates for five frameworks, zh: 五种框架的分布式训练模板}
    check: frameworks
    figures: {names: [tensorflow, caffe, pytorch, paddle, mxnet], nodes: 2}
  - id: T8a
    demand: {en: 'Pinning to a node, and to a model of card', zh: 指定节点和卡型号调度}
    check: job
    figures: {cards: 1, pinned: true}
  - id: T8b
    demand: {en: 'High, medium and low priorities, and urgent jobs', zh: 高、中、低优先级及紧急作业}
    check: priorities
  - id: T8c
    demand: {en: A group's quota, zh: 用户组配额}
    check: quotas
  - id: T8d
    demand: {en: Each user's own quota, zh: 单个用户的配额}
    check: user-limits
  - id: T8e
    demand: {en: Groups take turns, zh: 用户组轮询调度}
    check: fair-share
    note: {en: The group that has least for its weight goes next., zh: 按权重计占用最少的用户组优先获得资源。}
  - id: T9a
    demand: {en: A MIG plan for each card, zh: 按卡配置 MIG 方案}
    check: mig
  - id: T9b
    demand: {en: Isolated memory slices of any size from 1 GB, zh: 显存隔离切分，最小 1 GB，大小任意}
    check: manual
    note:
      en: 'Show a job that fails above its slice, after `aictl gpu share --memory`. It is a limit in software.'
      zh: 执行 `aictl gpu share --memory` 后演示作业超出切片即失败。此为软件层面的限制。
  - id: T9c
    demand:
      en: 'Several tasks on a card, with all three modes set on the web'
      zh: 单卡多任务并发，三种模式均可在网页上配置
    web: true
    check: not-provided
    note:
      en: 'Offered instead: the commands `aictl mig set` and `aictl gpu share`.'
      zh: 替代方案：命令 `aictl mig set` 和 `aictl gpu share`。
  - id: T10
    demand: {en: Growing and shrinking a running job, zh: 运行中的作业可扩容和缩容}
    check: resizing
    note: {en: 'The training code must save checkpoints, and resume from them.', zh: 训练代码须保存检查点并能从中恢复。}
  - id: T11
    demand:
      en: 'A bad node is detected, and its job moves and reloads its checkpoint'
      zh: 发现故障节点，迁移作业并加载检查点
    check: drill
    figures: {name: node-failure}
    note:
      en: 'A job moves only to a node with like cards, so a lone Ascend node''s cannot.'
      zh: 作业只能迁移到同类加速卡的节点，仅有一台昇腾节点时其作业无法迁移。
  - id: T12
    demand:
      en: 'Reports by cluster, group, node and user: use, jobs, hours and storage'
      zh: 按集群、分组、节点和用户统计利用率、作业、机时和存储
    check: usage-report
  - id: T13a
    demand:
      en: 'NVIDIA and Ascend cards are managed and monitored, with models and counts'
      zh: 纳管并监控 NVIDIA 和昇腾加速卡，显示型号和数量
    check: cards-watched
    figures: {vendors: [nvidia, ascend]}
  - id: T13b
    demand: {en: 'The same for Iluvatar, Enflame and Kunlunxin', zh: 纳管并监控天数智芯、燧原和昆仑芯加速卡}
    check: cards-watched
    figures: {vendors: [iluvatar, enflame, kunlunxin]}
    note: {en: The tender buys none of these., zh: 本次招标未采购这些加速卡。}
  - id: T14a
    demand: {en: NFS storage, zh: 对接 NFS 存储}
    check: mounts
    figures: {kinds: [nfs]}
  - id: T14b
    demand: {en: 'BeeGFS and HDFS, several at once', zh: 对接 BeeGFS 和 HDFS，可同时使用多种存储}
    check: mounts
    figures: {kinds: [beegfs, hdfs]}
  - id: T14c
    demand: {en: Storage is configured on the web, zh: 在网页上配置存储}
    web: true
    check: not-provided
    note:
      en: 'Offered instead: the command `aictl storage add`.'
      zh: 替代方案：命令 `aictl storage add`。
  - id: T15
    demand:
      en: 'Automatic failover from primary to standby, with running jobs unaffected'
      zh: 主备自动切换，运行中的作业不受影响
    check: drill
    figures: {name: failover}
    note: {en: Jobs on the lost host itself end with it., zh: 故障主机自身上的作业会随之中断。}
  - id: T16a
    demand:
      en: 'Live CPU, network, card and disk figures of nodes and containers'
      zh: 实时监控节点和容器的 CPU、网络、GPU 和磁盘
    check: host-series
    figures: {series: ["aictl:host_cpu_ratio", node_network_receive_bytes_total, node_disk_read_bytes_total, container_cpu_usage_seconds_total]}
    note: {en: The cards are under T13a., zh: 加速卡见 T13a。}
  - id: T16b
    demand: {en: Alerts at thresholds, zh: 阈值告警}
    check: alerts
  - id: T17
    demand: {en: Nodes are added while it runs, zh: 在线扩容节点}
    check: live-growth
  - id: T18
    demand:
      en: 'A dataset cache on the nodes, with a lifetime, updates and cleaning; jobs go to their data'
      zh: 节点数据集缓存：生命周期、增量更新、手动清理，作业按数据亲和调度
    check: dataset-cache
  - id: T19
    demand: {en: Long training on many nodes resumes after a fault, zh: 多机长时间训练可在故障后续训}
    check: resuming
    figures: {nodes: 2}
    note: {en: 'The training code must save checkpoints, and resume from them.', zh: 训练代码须保存检查点并能从中恢复。}
  - id: T20a
    demand:
      en: 'Fine-tuning of language models: Full, Freeze and LoRA'
      zh: 大模型微调：Full、Freeze、LoRA
    check: fine-tuning
    figures: {methods: [full, freeze, lora]}
  - id: T20b
    demand: {en: Fine-tuning has a web page, zh: 微调提供图形界面}
    web: true
    check: tuning-page
  - id: T21
    demand: {en: Five years of upgrades and maintenance, zh: 五年升级和维保服务}
    check: manual
  - id: A1
    demand: {en: Two rack servers of at least 4U, zh: 机架式服务器 2 台，高度 ≥4U}
    check: hardware
    figures: {hosts: nvidia, servers: 2, chassis: {rack_units: 4}}
  - id: A2
    demand:
      en: '≥2 Intel CPUs, ≥2.1 GHz, ≥48 cores'
      zh: ≥2 颗 Intel CPU，主频 ≥2.1 GHz，≥48 核
    check: hardware
    figures: {hosts: nvidia, cpu: {vendor: Intel, sockets: 2, base_ghz: 2.1, cores_per_socket: 48}}
    note:
      en: 'Read as the physical cores of each CPU, and the base clock.'
      zh: 按每颗 CPU 的物理核数和基础频率判定。
  - id: A3
    demand:
      en: '≥1 TB of DDR5, in DIMMs of ≥64 GB and ≥5600 MHz; ≥32 slots'
      zh: DDR5 内存 ≥1 TB，单条 ≥64 GB、≥5600 MHz，插槽 ≥32 个
    check: hardware
    figures: {hosts: nvidia, memory: {total_gib: 1024, type: DDR5, module_gib: 64, speed_mt_per_s: 5600, slots: 32}}
    note: {en: 'Read as the sum of the DIMMs, and their rated MT/s.', zh: 按内存条容量之和及标称速率（MT/s）判定。}
  - id: A4a
    demand:
      en: '≥2 × 960 GB SSD, and ≥4 × 7.68 TB NVMe'
      zh: ≥2 块 960 GB SSD，≥4 块 7.68 TB NVMe
    check: hardware
    figures: {hosts: nvidia, disks: [{kind: ssd, count: 2, size_gb: 960}, {kind: nvme, count: 4, size_gb: 7680}]}
    note: {en: 'Sizes are decimal, as disks are sold.', zh: 容量按十进制计算。}
  - id: A4b
    demand:
      en: 'Bays for ≥12 or 24 drives of 2.5", and ≥8 NVMe; RAID cache ≥4 GB'
      zh: 支持 ≥12 或 24 个 2.5 英寸盘位、≥8 个 NVMe，RAID 缓存 ≥4 GB
    check: manual
  - id: A5a
    demand:
      en: '8 GPUs of ≥48 GB, behind a PCIe switch, with P2P'
      zh: 8 张 GPU，显存 ≥48 GB，经 PCIe Switch 互联，支持 P2P
    check: hardware
    figures: {hosts: nvidia, cards: {count: 8, memory_gb: 48, pcie_switch: true, peer_to_peer: true}}
    note: {en: P2P is read as ACS being off., zh: P2P 按 ACS 已关闭判定。}
  - id: A5b
    demand: {en: The GPUs work together, zh: GPU 间集合通信正常}
    check: burn-in
    figures: {hosts: nvidia}
  - id: A5c
    demand:
      en: 'Each GPU: ≥864 GB/s, FP32 ≥91 TFLOPS, FP16 ≥733 TFLOPS'
      zh: 单卡显存带宽 ≥864 GB/s，FP32 ≥91 TFLOPS，FP16 ≥733 TFLOPS
    check: manual
    note:
      en: 'From the datasheet. 733 is the L40S''s sparse figure; dense, it has 362.'
      zh: 依据产品规格书。733 为 L40S 的稀疏算力，稠密算力为 362。
  - id: A6a
    demand: {en: '≥2 dual-port 10GbE NICs, and ≥1 dual-port 1GbE', zh: ≥2 块双口万兆网卡，≥1 块双口千兆网卡}
    check: hardware
    figures: {hosts: nvidia, ports: [{gbit_per_s: 10, count: 4, cards: 2}, {gbit_per_s: 1, count: 2}]}
  - id: A6b
    demand: {en: 'The 10GbE ports are optical, with modules', zh: 万兆口为光口，含光模块}
    check: manual
  - id: A7a
    demand: {en: ≥4 × 2000 W hot-swap power supplies, zh: ≥4 个 2000 W 热插拔电源}
    check: hardware
    figures: {hosts: nvidia, power: {supplies: 4, supply_w: 2000, hot_swap: true}}
  - id: A7b
    demand: {en: The supplies are redundant, zh: 电源冗余}
    check: manual
    note: {en: 'Under full load they cover 3+1, and not 2+2.', zh: 满载时可满足 3+1 冗余，不满足 2+2。}
  - id: A8
    demand: {en: Five years' warranty, zh: 五年质保}
    check: manual
  - id: B1
    demand: {en: Domestic CPUs and AI chips, zh: 国产 CPU 和 AI 芯片}
    check: manual
  - id: B2
    demand:
      en: '≥4 CPUs, each of ≥2.6 GHz and ≥48 cores'
      zh: ≥4 颗 CPU，每颗主频 ≥2.6 GHz、≥48 核
    check: hardware
    figures: {hosts: ascend, cpu: {sockets: 4, base_ghz: 2.6, cores_per_socket: 48}}
  - id: B3
    demand:
      en: '≥512 GB of DDR4, in DIMMs of ≥32 GB and ≥3200 MHz'
      zh: DDR4 内存 ≥512 GB，单条 ≥32 GB、≥3200 MHz
    check: hardware
    figures: {hosts: ascend, memory: {total_gib: 512, type: DDR4, module_gib: 32, speed_mt_per_s: 3200}}
  - id: B4
    demand:
      en: '≥2 × 960 GB SSD, and ≥4 × 7.68 TB NVMe'
      zh: ≥2 块 960 GB SSD，≥4 块 7.68 TB NVMe
    check: hardware
    figures: {hosts: ascend, disks: [{kind: ssd, count: 2, size_gb: 960}, {kind: nvme, count: 4, size_gb: 7680}]}
    note: {en: 'Sizes are decimal, as disks are sold.', zh: 容量按十进制计算。}
  - id: B5a
    demand: {en: 8 AI modules with ≥32 GB of HBM, zh: 8 个 AI 模组，HBM ≥32 GB}
    check: hardware
    figures: {hosts: ascend, cards: {count: 8, memory_gb: 32}}
  - id: B5b
    demand: {en: The modules work together, zh: 模组间集合通信正常}
    check: burn-in
    figures: {hosts: ascend}
  - id: B5c
    demand:
      en: 'Each: ≥800 GB/s, FP16 ≥280 and FP32 ≥75 TFLOPS. In all: ≥4.4 POPS INT8, 2.2 PFLOPS FP16 or 0.6 FP32'
      zh: 单模组带宽 ≥800 GB/s，FP16 ≥280、FP32 ≥75 TFLOPS；整机 INT8 ≥4.4 POPS 或 FP16 ≥2.2 PFLOPS 或 FP32 ≥0.6 PFLOPS
    check: manual
    note: {en: From the datasheet., zh: 依据产品规格书。}
  - id: B6a
    demand: {en: ≥4 10GbE ports, zh: ≥4 个万兆网口}
    check: hardware
    figures: {hosts: ascend, ports: [{gbit_per_s: 10, count: 4}]}
  - id: B6b
    demand: {en: The ports have modules, zh: 网口含光模块}
    check: manual
  - id: B7
    demand: {en: A domestic BMC chip, zh: 国产 BMC 芯片}
    check: manual
  - id: B8
    demand: {en: A BIOS in Chinese, zh: 中文 BIOS}
    check: manual
  - id: B9
    demand: {en: A matching domestic framework for parallel scheduling, zh: 配套的国产并行调度框架}
    check: manual
    note: {en: The buyer decides whether Volcano qualifies., zh: Volcano 是否符合由采购方判定。}
  - id: B10
    demand: {en: A domestic RAID chip, zh: 国产 RAID 芯片}
    check: manual
  - id: B11a
    demand: {en: 4 × 2600 W hot-swap power supplies, zh: 4 个 2600 W 热插拔电源}
    check: hardware
    figures: {hosts: ascend, power: {supplies: 4, supply_w: 2600, hot_swap: true}}
  - id: B11b
    demand: {en: 'They take AC, are redundant as 2+2, and have cords', zh: 交流供电，2+2 冗余，含电源线}
    check: manual
  - id: B12
    demand: {en: Five years' warranty, zh: 五年质保}
    check: manual
  - id: N1
    demand: {en: ≥25 drive slots, zh: ≥25 个盘位}
    check: manual
  - id: N2a
    demand: {en: NFS, zh: 支持 NFS}
    check: mounts
    figures: {kinds: [nfs], write: true}
  - id: N2b
    demand: {en: CIFS, zh: 支持 CIFS}
    check: mounts
    figures: {kinds: [cifs], write: true}
  - id: N2c
    demand:
      en: 'NDMP; all three on each controller, with no gateway'
      zh: 支持 NDMP；三种协议均由各控制器直接提供，无需网关
    check: manual
  - id: N3
    demand: {en: Expandable to ≥8 controllers, zh: 可扩展至 ≥8 个控制器}
    check: manual
  - id: N4
    demand: {en: '2 controllers, each with ≥16 cores at ≥2.0 GHz', zh: 2 个控制器，每个 ≥16 核、≥2.0 GHz}
    check: manual
  - id: N5
    demand:
      en: '≥128 GB of cache, ≥64 GB on each, without flash'
      zh: 缓存 ≥128 GB，每控制器 ≥64 GB，不含闪存
    check: manual
  - id: N6
    demand:
      en: '≥4 10GbE ports with multimode modules, and ≥8 1GbE'
      zh: ≥4 个万兆口（含多模光模块），≥8 个千兆口
    check: manual
  - id: N7
    demand: {en: Cut off in the tender's text, zh: 招标文件此条不完整}
    check: manual
    note: {en: Ask the buyer for the disks and the capacity., zh: 硬盘和容量请向采购方确认。}
  - id: W1
    demand: {en: Two 10GbE switches, zh: 万兆交换机 2 台}
    check: switches
    figures: {count: 2, gbit_per_s: 10}
    note: {en: The tender gives no further figures., zh: 招标文件未给出其他参数。}
