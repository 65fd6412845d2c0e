---
# From hosts with an OS and sshd to a Kubernetes cluster. Run it again to resume or to repair; --check is the plan.
- name: Check the inventory
  ansible.builtin.import_playbook: require_site.yml

- name: Build the cluster
  hosts: aictl_servers
  gather_facts: false
  tasks:
    - name: Check the hosts
      ansible.builtin.import_role: {name: aictl.cluster.preflight, tasks_from: check.yml}

    - name: Gather the bundle
      ansible.builtin.import_role: {name: aictl.cluster.bundle, tasks_from: gather.yml}

    # build.yml has the stages. A cluster that is whole enters only those in which something differs.
    - name: Choose the stages
      ansible.builtin.include_tasks: steps/tasks/{{ 'compare' if preflight_cluster.is_whole else 'build' }}.yml

    - name: Note the result
      aictl.cluster.run_finish:
      run_once: true
