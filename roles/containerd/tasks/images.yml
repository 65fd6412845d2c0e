---
- name: Forget the tags that have moved
  aictl.cluster.moved_images:
    images: "{{ bundle_contents.images }}"
