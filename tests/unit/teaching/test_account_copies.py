from hypothesis import given, settings
from hypothesis import strategies as st

from aictl.teaching.account_copies import Accounts, merged

IDS = st.integers(1, 5)
# As in etcd, a revision has only one value.
ENTRIES = st.dictionaries(IDS.map(str), st.integers(1, 9).map(lambda n: {"revision": n, "value": f"as at {n}"}))
COPIES = st.lists(st.builds(Accounts, ENTRIES, ENTRIES, ENTRIES, st.lists(IDS, max_size=2)), min_size=1, max_size=4)


@settings(derandomize=True)
@given(COPIES)
def test_copies_merge_alike_in_any_order_and_an_old_one_revives_nothing(copies):
    result = merged(copies)
    assert result == merged(reversed(copies)) == merged([result, copies[0]])
    removed = {str(number) for copy in copies for number in copy.removed}
    assert result.users.keys() == {uid for copy in copies for uid in copy.users} - removed
    assert all(
        entry["revision"] >= copy.users.get(uid, entry)["revision"]
        for copy in copies
        for uid, entry in result.users.items()
    )
