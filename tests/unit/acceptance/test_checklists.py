import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aictl.acceptance import checklist
from aictl.acceptance.registry import CHECKS
from aictl.errors import BadInput
from unit.site.sites import REPOSITORY, write

HEAD = "format: 1\ntitle: Ours\nclauses:\n"


def test_the_shipped_ones_have_every_clause_in_both_languages(tmp_path):
    clauses = checklist.load(tmp_path)
    counts = {"T": 21, "A": 8, "B": 12, "N": 7, "W": 1, "E": 16}
    ids = [f"{letter}{number + 1}" for letter, count in counts.items() for number in range(count)]
    assert list(dict.fromkeys(re.sub("[a-z]$", "", name) for name in clauses)) == ids
    assert [name for name, own in clauses.items() if not re.search("[一-鿿]", own.entry.demand.zh)] == []
    assert {clauses[name].entry.check for name in ("T21", "A8", "B12")} == {"manual"}
    every = checklist.load(tmp_path, [*checklist.USUAL, "installation"])
    assert {own.entry.check for own in every.values()} == CHECKS.keys()


def test_the_manuals_example_takes_the_place_of_the_shipped_ones(tmp_path):
    example = re.search(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/acceptance.md").read_text())[1]
    write(tmp_path, example, "checklists/ours.yml")
    clauses = checklist.load(tmp_path)
    assert (list(clauses), clauses["3.1"].figures["cards"].count) == (["3.1", "3.2", "3.3"], 4)
    assert clauses["3.3"].entry.demand.zh == "Three days of training"


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("check: hardwar", "Did you mean 'hardware'"),
        ("check: hardware", "hosts: is required"),
        ("check: hardware, figures: {hosts: nvidia, cpu: {socket: 2}}", "Did you mean 'sockets'"),
        ("check: hardware, figures: {hosts: nvidia, disks: [{kind: ssd, cont: 2}]}", "Did you mean 'count'"),
        ("check: job, figures: {nodes: 0}", "greater than"),
        ("check: job, figures: [1]", "should be a mapping"),
        ("check: all-of, figures: {clauses: [X2]}", "comes before"),
        ("check: frameworks, figures: {names: []}", "at least one"),
        ("check: manual, note: {cn: 好}", "unknown key"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, rest, words):
    write(
        tmp_path, f"{HEAD}- {{id: X1, demand: a, check: manual}}\n- {{id: X2, demand: b, {rest}}}\n", "checklists/a.yml"
    )
    with pytest.raises(BadInput, match=f"a.yml:5: .*{words}"):
        checklist.load(tmp_path)


def test_only_takes_lettered_parts_and_what_a_clause_rests_on(tmp_path):
    clauses = checklist.load(tmp_path)
    assert [own.entry.id for own in checklist.chosen(clauses, ["t1,T7a", "A1"])] == [
        "T1a",
        "T1b",
        "T4a",
        "T4d",
        "T7a",
        "A1",
    ]
    for only in ("T99", ","):
        with pytest.raises(BadInput):
            checklist.chosen(clauses, [only])


WORDS = st.sampled_from([*CHECKS, "id", "X1", "1", "~", "true", "hosts", "nodes", "cards", "clauses", "en", "[]", "{}"])
VALUES = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda own: f"[{', '.join(own)}]")
        | st.dictionaries(WORDS, inner, max_size=2).map(lambda own: f"{{{', '.join(map(': '.join, own.items()))}}}")
    ),
    max_leaves=4,
)


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(demand=VALUES, check=st.sampled_from(list(CHECKS)), figures=VALUES)
def test_any_checklist_is_read_or_refused(tmp_path, demand, check, figures):
    write(tmp_path, f"{HEAD}- {{id: X1, demand: {demand}, check: {check}, figures: {figures}}}\n", "checklists/a.yml")
    try:
        outcome = " ".join(checklist.load(tmp_path))
    except BadInput as error:
        outcome = str(error)
    assert re.match(r"X1$|.*a\.yml:\d+: ", outcome)
