import pytest

from aictl.cluster.preflight import Problem
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import failure


@pytest.mark.parametrize(
    ("cause", "advice"),
    [("it is off", "Switch it on."), ("it is off. Switch it on.", ""), ("it is off.", "Switch it on.")],
)
def test_a_playbook_fails_in_whole_sentences(cause, advice):
    assert failure([Problem("gpu01", cause, advice)])["msg"] == "gpu01: it is off. Switch it on."
