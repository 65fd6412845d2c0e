---
# Stand-ins for the platform's upstream images. None sets USER, nor HOME unless upstream's does, so that a pod which
# needs them fails here too.
images:
  nginx: {layers: [system, nginx]}
  registry: {layers: [system, registry]}
  hub: {layers: [system, python, jupyterhub, hub]}
  notebook: {layers: [system, python, jupyterhub, notebook], env: [HOME=/home/jovyan]}
  code-server: {layers: [system, code-server]}
  pytorch: {layers: [system, torch]}
  mlflow: {layers: [system, python, mlflow]}
  llama-factory: {layers: [system, torch, llama-factory]}
  llama-cpp:
    layers: [system, llama-cpp]
    entrypoint: [/app/llama-server]
    env: [LLAMA_ARG_HOST=0.0.0.0, MKL_ENABLE_INSTRUCTIONS=AVX2]

# The keys are those of Recipe in platform_layers.py. Debian's packages have no versions, since its archive keeps
# only the latest.
layers:
  system:
    debian: [base-files, bash, busybox, libc6, libgcc-s1, libtinfo6, netbase]
    remove: [usr/lib/x86_64-linux-gnu/gconv]
    files:
      etc/passwd: "root:x:0:0:root:/root:/bin/sh\n"
      etc/group: "root:x:0:\n"
      etc/nsswitch.conf: "hosts: files dns\n"
    script: for applet in $(busybox --list); do [ -e /usr/bin/$applet ] || busybox ln -s busybox /usr/bin/$applet; done
  nginx:
    debian: [nginx, nginx-common, libcrypt1, libpcre2-8-0, libssl3t64, libzstd1, zlib1g]
  registry:
    debian: [docker-registry]
    script: ln -s docker-registry /usr/bin/registry
  python:
    # PyPI's wheels expect the system to have it.
    debian: [libstdc++6]
    conda: [python ==3.12.15, pip]
  jupyterhub:
    pip: [jupyterhub==5.5.0]
    remove: [opt/conda/share/jupyterhub/**/*.map]
  hub:
    pip:
      - bcrypt==5.0.0
      - jupyterhub-idle-culler==1.4.0
      - jupyterhub-kubespawner==7.0.0
      - jupyterhub-ldapauthenticator==2.0.2
  notebook:
    pip: [ipykernel==7.4.0, jupyterlab==4.6.7]
    script: mkdir -m 777 /home/jovyan
  code-server:
    prefix: usr/lib/code-server
    conda: [code-server ==4.114.0]
    files:
      # conda-forge's launcher takes node from PATH, and splits its arguments again.
      usr/lib/code-server/bin/code-server: |
        #!/bin/sh
        root=$(dirname "$(readlink -f "$0")")/..
        exec "$root/bin/node" "$root/share/code-server/out/node/entry.js" "$@"
    script: ln -s ../lib/code-server/bin/code-server /usr/bin/
  torch:
    conda:
      - python ==3.12.15
      - pip
      - pytorch ==2.10.0 cpu_generic*
      - torchaudio ==2.10.0 cpu*
      - torchvision ==0.25.0 cpu*
    without: [kaldi, torchcodec]
  mlflow:
    pip: [mlflow==3.18.0]
    remove: &tests
      - opt/conda/lib/python3.12/site-packages/pandas/tests
      - opt/conda/lib/python3.12/site-packages/scipy/**/tests
  llama-factory:
    # With torch named, pip fails where it would else swap it for PyPI's CUDA build.
    pip: [llamafactory==0.9.5, torch==2.10.0]
    remove: *tests
  llama-cpp:
    conda: [llama.cpp ==9222 cpu*]
    without: [shaderc]
    # Of MKL, only the kernels for AVX2 and the generic ones stay.
    remove:
      - opt/conda/lib/libmkl_avx[15]*
      - opt/conda/lib/libmkl_[bmstv]*
      - opt/conda/lib/libmkl_*_ilp64*
      - opt/conda/lib/libmkl_intel_thread*
    script: mkdir /app && ln -s /opt/conda/bin/llama-server /app/
