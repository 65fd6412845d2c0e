---
# A method for evaluating AI platforms. It gives no numeric pass marks.
format: 1
title: {en: The evaluation method, zh: 平台测评方法}
clauses:
  - id: E1
    demand:
      en: 'A tenant is made with its admin and quota, logs in, is edited and deleted; others are unaffected'
      zh: 创建租户（管理员、配额）并登录，编辑、删除，不影响其他租户
    check: tenants
  - id: E2a
    demand: {en: Compute is isolated, zh: 计算隔离}
    check: compute-isolation
  - id: E2b
    demand: {en: Storage is isolated, zh: 存储隔离}
    check: file-isolation
  - id: E2c
    demand: {en: The network is isolated, zh: 网络隔离}
    check: network-isolation
    note:
      en: It needs Calico. The bridge enforces no policy, except through a stand-in in the lab.
      zh: 需使用 Calico，bridge 网络不执行隔离策略，实验环境中由模拟程序代为执行。
  - id: E2d
    demand: {en: 'Quotas of CPU, GPU and memory, with a warning', zh: CPU、GPU、内存配额及预警}
    check: quotas
  - id: E2e
    demand: {en: A quota of storage, zh: 存储配额}
    check: manual
    note:
      en: The quota counts claims. Homes are limited only by the array's own quotas.
      zh: 配额仅统计存储卷申请，个人目录只受存储阵列自身配额限制。
  - id: E3
    demand:
      en: 'Levels of role; users are added, deleted and given another role; SSH keys'
      zh: 角色分级；添加、删除用户和变更角色；SSH 公钥
    check: users
  - id: E4a
    demand: {en: 'The cards'' live load, temperature and use', zh: 实时监控 GPU 负载、温度和使用情况}
    check: cards-watched
    figures: {vendors: [nvidia, ascend]}
  - id: E4b
    demand: {en: Storage space and I/O; the network's load and latency, zh: 存储空间和 I/O；网络负载、带宽和时延}
    check: host-series
    figures: {series: [node_filesystem_avail_bytes, node_disk_written_bytes_total, node_network_transmit_bytes_total, scrape_duration_seconds]}
    note: {en: Latency is the time that a host takes to answer monitoring., zh: 时延按主机响应监控的时间计。}
  - id: E5a
    demand: {en: Each job's resources, zh: 各作业的资源用量}
    check: job-series
  - id: E5b
    demand: {en: Live logs, zh: 实时日志}
    check: side-by-side
  - id: E5c
    demand: {en: Each job's throughput, zh: 各作业的吞吐量}
    check: throughput
    note:
      en: The example and fine-tuning report it. A script of the user's own must print it.
      zh: 示例脚本和微调作业自动上报；用户自己的脚本需自行输出。
  - id: E6
    demand: {en: 'Views by customer, resource and kind of job', zh: 按客户、资源和作业类型查看}
    web: true
    check: dashboards
    figures: {names: [tenant, node, card, job]}
  - id: E7a
    demand:
      en: 'Images are uploaded; versions are switched, rolled back and deleted'
      zh: 镜像上传，版本切换、回滚和删除
    check: own-images
  - id: E7b
    demand: {en: 'Images are downloaded, and their names and descriptions edited', zh: 镜像下载，编辑名称和描述}
    check: not-provided
    note:
      en: Any registry client can download them. They have no descriptions.
      zh: 可用任意镜像仓库客户端下载，不支持描述。
  - id: E8
    demand:
      en: 'An image starts a workspace and runs a job, and behaves the same in both'
      zh: 同一镜像可用于开发环境和作业，行为一致
    check: same-image
  - id: E9
    demand:
      en: 'CPU jobs use GPU nodes, and give way and resume when those cores are wanted'
      zh: CPU 作业使用 GPU 节点，资源被需要时让出并随后恢复
    check: priorities
    note: {en: Within one cluster., zh: 仅限同一集群内。}
  - id: E10a
    demand: {en: 'Training on one card, with live progress', zh: 单卡训练，实时显示进度}
    check: training
    figures: {cards: 1}
  - id: E10b
    demand: {en: Training on many cards, zh: 多卡训练}
    check: training
    figures: {cards: 2}
  - id: E10c
    demand: {en: Training on many nodes, zh: 多机训练}
    check: training
    figures: {nodes: 2}
    note:
      en: 'On CPUs, so that it needs no second node with like cards.'
      zh: 在 CPU 上进行，无需第二台同型号加速卡节点。
  - id: E10d
    demand: {en: A model such as BERT or GPT is loaded and tuned, zh: 加载并微调 BERT、GPT 等模型}
    check: fine-tuning
    figures: {methods: [lora]}
  - id: E11a
    demand: {en: 'Inference, on one replica and on several', zh: 单实例和多实例推理，可扩缩容}
    check: serving
  - id: E11b
    demand:
      en: Inference with ONNX Runtime and TensorRT
      zh: 使用 ONNX Runtime 和 TensorRT 推理
    check: not-provided
    note:
      en: 'Offered instead: vLLM and llama.cpp, or an image of the user''s own.'
      zh: 替代方案：vLLM、llama.cpp 或用户自有镜像。
  - id: E12a
    demand: {en: A job resumes from its checkpoint, zh: 作业从检查点恢复}
    check: resuming
  - id: E12b
    demand:
      en: 'Restarts have a limit, and the error is located and readable'
      zh: 重启次数有上限，可定位错误，日志可读
    check: restart-limit
  - id: E13
    demand:
      en: 'The model API gives the request''s id, text and token counts, and takes a system prompt and sampling settings'
      zh: 大模型 API 返回请求信息、文本和 token 数，支持系统提示词和采样参数
    check: chat-api
  - id: E14
    demand: {en: 'It follows OpenAI''s API, and refuses a wrong key', zh: 兼容 OpenAI 接口，拒绝无效密钥}
    check: api-keys
  - id: E15
    demand: {en: An API from text or images to images, zh: 文生图和图生图 API}
    check: not-provided
  - id: E16
    demand: {en: Models are filtered by tag and type, zh: 按标签和类型筛选模型}
    check: model-tags
    note: {en: A type is a tag too., zh: 类型同样以标签表示。}
