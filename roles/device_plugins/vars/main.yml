---
_device_plugins_host: "{{ preflight_cluster.delegates[ansible_play_batch[0]] if preflight_cluster.exists else preflight_cluster.lead }}"
_device_plugins_address: "{{ aictl_addresses[_device_plugins_host] }}"
_device_plugins_cards: "{{ dict(ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars, 'aictl_cards'))) }}"
_device_plugins_states: >-
  {{ dict(ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars) | map(attribute='card_drivers_state', default={}))) }}
_device_plugins_pending: "{{ _device_plugins_states | aictl.cluster.having('pending') }}"
_device_plugins_burnin:
  limit: "{{ aictl_request.burnin_limit }}"
  program: "{{ lookup('ansible.builtin.file', 'burnin/all_reduce.py') }}"
_device_plugins_tolerations: [{operator: Exists}]
_device_plugins_hami:
  # Its webhook takes every pod that asks for this, so whole cards keep the usual name.
  resourceName: nvidia.com/vgpu
  scheduler:
    # Or small slices would leave no card whole.
    defaultSchedulerPolicy: {gpuSchedulerPolicy: binpack}
    service: {type: ClusterIP}
    tolerations: "{{ _device_plugins_hami_tolerations }}"
    kubeScheduler:
      image: "{{ aictl_images['kube-scheduler'] | aictl.cluster.chart_image }}"
    extender:
      image: "{{ aictl_images.hami | aictl.cluster.chart_image }}"
    patch:
      imageNew: "{{ aictl_images['hami-certgen'] | aictl.cluster.chart_image }}"
      tolerations: "{{ _device_plugins_hami_tolerations }}"
  devicePlugin:
    image: "{{ aictl_images.hami | aictl.cluster.chart_image }}"
    monitor:
      image: "{{ aictl_images.hami | aictl.cluster.chart_image }}"
    runtimeClassName: nvidia
    service: {type: ClusterIP}
    tolerations: "{{ _device_plugins_tolerations }}"
    nvidiaNodeSelector: {gpu: null, aictl.cluster/device-plugin: hami}
    nodeConfiguration:
      config: "{{ {'nodeconfig': aictl_hami_nodes} | to_json }}"
_device_plugins_hami_tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
