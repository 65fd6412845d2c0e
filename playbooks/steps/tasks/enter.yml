---
# Later stages read these as if the tasks had run. `register` keeps only one variable, so they are set here.
- name: Keep what the skipped stages would have registered
  ansible.builtin.set_fact:
    "{{ item.key }}": "{{ item.value }}"  # noqa: var-naming[no-jinja]
  loop: "{{ (drift if inventory_hostname == ansible_play_batch[0] else host_drift).registered | dict2items }}"
  loop_control: {label: "{{ item.key }}"}

# Not through build.yml, where each skipped stage would cost a process for each host.
- name: Enter one stage
  ansible.builtin.include_role:
    name: "{{ drift.role.name }}"
    tasks_from: "{{ drift.role.tasks_from }}"
  when: not drift.is_last and inventory_hostname in drift.hosts

- name: Enter all the later stages
  ansible.builtin.include_tasks:
    file: build.yml
    apply: {when: _stage in drift.stages}
  when: drift.is_last

- name: Compare the later stages
  ansible.builtin.include_tasks: compare.yml
  when: not drift.is_last
