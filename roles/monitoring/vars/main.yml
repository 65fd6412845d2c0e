---
_monitoring_helper: "{{ preflight_cluster.lead }}"
_monitoring_labels: {app.kubernetes.io/part-of: aictl-monitoring}
# dcgm-exporter leaves the ECC count out unless it is asked for.
_monitoring_nvidia_fields:
  DCGM_FI_DEV_GPU_UTIL: gauge
  DCGM_FI_PROF_GR_ENGINE_ACTIVE: gauge
  DCGM_FI_DEV_FB_USED: gauge
  DCGM_FI_DEV_FB_FREE: gauge
  DCGM_FI_DEV_GPU_TEMP: gauge
  DCGM_FI_DEV_POWER_USAGE: gauge
  DCGM_FI_DEV_SM_CLOCK: gauge
  DCGM_FI_DEV_XID_ERRORS: gauge
  DCGM_FI_DEV_ECC_DBE_VOL_TOTAL: counter
  DCGM_FI_DEV_ROW_REMAP_FAILURE: gauge
