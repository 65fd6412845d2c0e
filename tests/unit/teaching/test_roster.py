import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aictl.errors import BadInput, InvalidFiles
from aictl.sheets.table import read_table
from aictl.teaching import quantities
from aictl.teaching.admin.roster import read_roster
from aictl.teaching.admin.roster_columns import COLUMNS, ssh_keys
from aictl.teaching.admin.roster_import import placed, write_passwords
from aictl.teaching.quantities import exact_amount
from aictl.teaching.records import Tenant

KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))).decode()


def read(folder, text, tenant=None, encoding="utf-8"):
    (file := folder / "class.csv").write_bytes(text.encode(encoding))
    return placed(read_roster(read_table(file, COLUMNS), not tenant), tenant, {}, {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_registrars_list_is_read(tmp_path, encoding):
    text = "人工智能 2026 名单\r\n序号,学号,姓名,班级,身份\r\n1,０２６００１ ,张三,AI 一班,学生\r\n2,T17,李四,,教师\r\n"
    assert read(tmp_path, text, "ai", encoding) == [
        {"tenant": "ai", "name": "026001", "full_name": "张三", "role": "member"},
        {"tenant": "ai", "name": "t17", "full_name": "李四", "role": "admin"},
    ]


def test_every_bad_row_is_named_at_once_and_no_password_is_shown(tmp_path):
    text = "Username,Class,Role,Password\na,x,,\na,x,,\n2.02601E+11,x,,\nb,,,\nc,x,boss,\nd,x,,hunter2\n../e,x,,\n"
    with pytest.raises(InvalidFiles) as caught:
        read(tmp_path, text)
    assert [int(found.where.rpartition(":")[2]) for found in caught.value.findings] == [3, 4, 5, 6, 7, 8]
    assert ("rounded" in str(caught.value), "hunter2" in str(caught.value)) == (True, False)


def test_a_key_loses_its_options_and_its_comment():
    assert ssh_keys(f'command="id" {KEY} me@laptop\r\n{KEY}') == [KEY]


@settings(derandomize=True, max_examples=60)
@given(st.integers(0, len(KEY) - 1))
def test_a_key_that_is_cut_short_is_refused(length):
    with pytest.raises(BadInput):
        ssh_keys(KEY[:length])


def test_passwords_never_replace_an_earlier_file_and_are_private(tmp_path):
    people, roster = [{"name": "a", "tenant": "x", "full_name": "=cmd()"}], tmp_path / "class.xlsx"
    first, second = (write_passwords(None, roster, people, {"a": own}, {"x": Tenant("x")}) for own in ("one", "two"))
    assert ("one" in first.read_text(), "'=cmd()" in second.read_text(), second.stat().st_mode & 0o77) == (
        True,
        True,
        0,
    )


@settings(derandomize=True)
@given(st.text("0123456789.mMGTiBe- ", max_size=8))
def test_an_amount_is_positive_or_refused(text):
    for reader in (quantities.size, quantities.cores):
        try:
            read_back = reader("--it", text)
        except BadInput:
            continue
        assert exact_amount(read_back) >= (1000 if reader is quantities.size else 1) / 1001


def test_a_size_needs_its_unit():
    assert [quantities.size("--memory", text) for text in ("8g", "8 GiB", "512m")] == ["8G", "8Gi", "512M"]
    with pytest.raises(BadInput):
        quantities.size("--memory", "8")
