---
# Later stages read these as if the tasks had run. `register` keeps only one variable, so they are set here.
- name: Keep what the skipped stages would have registered
  ansible.builtin.set_fact:
    "{{ item.key }}": "{{ item.value }}"  # noqa: var-naming[no-jinja]
  loop: "{{ (drift if inventory_hostname == ansible_play_batch[0] else host_drift).registered | dict2items }}"
  loop_control: {label: "{{ item.key }}"}

- name: Enter the stages
  ansible.builtin.include_tasks:
    file: build.yml
    apply: {when: _stage in drift.stages}
  when: inventory_hostname in drift.hosts

- name: Compare the later stages
  ansible.builtin.include_tasks: compare.yml
  when: not drift.is_last
