"""Rosters as schools and their systems export them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from aictl.cli.main import app
from aictl.errors import BadInput
from aictl.sheets.table import read_table
from aictl.teaching.admin.enrolment import revise_all
from aictl.teaching.admin.roster import read_roster
from aictl.teaching.admin.roster_columns import COLUMNS
from aictl.teaching.admin.roster_import import new_classes, placed
from aictl.teaching.records import Tenant, User
from field_inputs import field_input
from unit.sheets.forms import WORKBOOKS, Number, as_csv, as_html, as_xls, as_xlsx, as_xml, workbook

AI, DATA = "人工智能2401班", "大数据2402班"
TWO = [("20240101", "张三", None, "member"), ("20240102", "李四", None, "member")]
FOUR = [*TWO, ("20240103", "王五", None, "member"), ("20240104", "赵六", None, "member")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("roster")


def saved(folder, content):
    (file := folder / "class.xls").write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def check(file, *options):
    """The users and the messages. The site's folder does not exist."""
    arguments = ["-C", "/nonexistent", "user", "import", str(file), "--check", "--json", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    users = json.loads(result.stdout)["users"]
    assert all(list(user) == ["name", "full_name", "class", "role"] for user in users)
    return [tuple(user.values()) for user in users], result.stderr


FIELD = {
    "roster-zero-format.xlsx": [("00240101", "张三", None, "member"), ("00240102", "李四", None, "member")],
    "roster-western.csv": [("2026001", "Müller Jürgen", None, "member"), ("2026002", "Renée Lefèvre", None, "member")],
    "roster-school.csv": [
        ("2024030101", "张三", AI, "member"),
        ("2024030102", "李四", AI, "member"),
        ("2024030201", "王五", DATA, "member"),
        ("2024030202", "赵六", DATA, "member"),
        ("t0086", "孙七", AI, "admin"),
    ],
    "roster-two-blocks.xlsx": FOUR,
    "roster-headers.xlsx": TWO,
    "roster-one-column.csv": [("20240101", None, None, "member"), ("20240102", None, None, "member")],
    "roster-canvas.csv": [
        ("20240101", "Example, Ann", "CS 101", "member"),
        ("20240102", "Sample, Bo", "CS 101", "member"),
    ],
    "roster-text-xls.xls": TWO,
}


@pytest.mark.parametrize("name", FIELD)
def test_each_roster_from_the_field(name):
    assert check(field_input(name))[0] == FIELD[name]


def rows(text):
    return [line.split(",") for line in text.split("\n")]


PADDED = [["学号", "姓名"], [Number(1207, "000000", "001207"), "张三"], [Number(86, '"T"0000', "T0086"), "李四"]]
OWN = {
    "zeros in a binary workbook": (
        as_xls(PADDED),
        [("001207", "张三", None, "member"), ("t0086", "李四", None, "member")],
    ),
    "zeros in XML": (as_xml(PADDED), [("001207", "张三", None, "member"), ("t0086", "李四", None, "member")]),
    "zeros guarded in CSV": ('学号\n="001207"\n\'001208\n', [(f"00120{n}", None, None, "member") for n in (7, 8)]),
    "Big5": (
        "學號,姓名,班級\nB1130001,陳怡君,資工一甲\nB1130002,黃志偉,資工一甲\n".encode("big5"),
        [("b1130001", "陳怡君", "資工一甲", "member"), ("b1130002", "黃志偉", "資工一甲", "member")],
    ),
    "Windows-1252 with semicolons": (
        "Username;Name\r\n2026001;José Núñez\r\n2026002;Søren Østergård\r\n".encode("cp1252"),
        [("2026001", "José Núñez", None, "member"), ("2026002", "Søren Østergård", None, "member")],
    ),
    "a class in the title, a signature and a page number": (
        as_xlsx(rows(f"点名册\n班级：{AI},,学期：秋\n学号,姓名\n20240101,张三\n共1人\n教师签名：,,日期：\n第 1 页")),
        [("20240101", "张三", AI, "member")],
    ),
    "teachers under a header of their own": (
        f"学号,姓名,班级\n20240101,张三,{AI}\n小计,1\n\n姓名,身份,工号\n孙七,辅导员,T0086\n",
        [("20240101", "张三", AI, "member"), ("t0086", "孙七", AI, "admin")],
    ),
    "three blocks, the last one short": (
        "学号,姓名,,学号,姓名,,学号,姓名\n20240101,张三,,20240103,王五,,20240104,赵六\n20240102,李四,,,,,,\n",
        FOUR,
    ),
    "numbered blocks that share the class": (
        as_xls(rows(f"班级,学号1,姓名1,学号2,姓名2\n{AI},20240101,张三,20240103,王五\n{AI},20240102,李四")),
        [(name, full_name, AI, role) for name, full_name, _, role in FOUR[:3]],
    ),
    "headers in two languages": ("学号 Student ID,姓名/Name\n20240101,张三\n20240102,李四\n", TWO),
    "headers with brackets and spaces": ("*学(工)号,姓　名（必填）\n20240101,张三\n20240102,李四\n", TWO),
    "one known header among others": ("学院;学号\n计算机;20240101\n", [("20240101", None, None, "member")]),
    "numbers alone": ("20240101\n20240102\n", [(f"2024010{n}", None, None, "member") for n in (1, 2)]),
    # The forms of Canvas's and Moodle's exports are from public projects that read them, and from Moodle's own
    # admin/tool/uploaduser/example.csv and tests of its import of grades.
    "Canvas with no SIS ids, and its test student": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab (9)\n,,,,,Manual Posting\n    Points Possible,,,,,15\n"
        '"Doe, Jane",412001,,j.doe@example.edu,A,14\n"Student, Test",412999,,0a1b2c,A,\n',
        [("j-doe", "Doe, Jane", "A", "member")],
    ),
    "Canvas's groups": (
        'name,canvas_user_id,login_id,group_name\n"Doe, Jane",412001,jdoe,Team 4\n',
        [("jdoe", "Doe, Jane", None, "member")],
    ),
    "Moodle's participants": (
        '"First name","Last name","Email address",Groups\nJane,Doe,jane_doe@example.edu,G1\n三,张,s24@example.edu,G1\n',
        [("jane-doe", "Jane Doe", "G1", "member"), ("s24", "张三", "G1", "member")],
    ),
    "Moodle's grades": (
        '"First name",Surname,"ID number",Institution,"Email address","Course total"\n'
        "Jane,Doe,300000,,j@example.edu,5\n",
        [("300000", "Jane Doe", None, "member")],
    ),
    "Moodle's users": ("id,username,firstname,lastname\n31337,jdoe,Jane,Doe\n", [("jdoe", "Jane Doe", None, "member")]),
    "a web page in GB2312": (as_html(rows("学号,姓名\n20240101,张三\n20240102,李四"), "gb2312"), TWO),
    "XML in GB2312": (as_xml(rows("学号,姓名\n20240101,张三\n20240102,李四"), "gb2312"), TWO),
    "tabs in UTF-16": (as_csv(rows("学号,姓名\n20240101,张三\n20240102,李四"), "utf-16", "\t"), TWO),
    "Canvas's class roster, whose Student ID is its own": (
        "Student Name,Student ID,Student SIS ID,Email,Section Name\nJane Doe,412001,20240101,j@example.edu,A\n",
        [("20240101", "Jane Doe", "A", "member")],
    ),
    "Canvas's quiz report": (
        "name,id,sis_id,section,section_id,section_sis_id\nJane Doe,412001,20240101,A,55,\n",
        [("20240101", "Jane Doe", "A", "member")],
    ),
    "Canvas's gradebook with the names apart": (
        "LastName,FirstName,ID,SIS Login ID,Section\n    Points Possible,,,,\nDoe,Jane,412001,jdoe,A\n"
        "Student,Test,412999,0a1b2c,A\n",
        [("jdoe", "Jane Doe", "A", "member")],
    ),
    "Moodle's upload": (
        "username,firstname,lastname,course1,group1,role1\ntd,Tom,Doe,CS101,,editingteacher\n",
        [("td", "Tom Doe", "CS101", "admin")],
    ),
    "Moodle in Chinese, with no groups": ("姓氏,名字,ID号,小组\n张,三,20240101,\n李,四,20240102,\n", TWO),
    "a teacher by a remark": (
        "学号,姓名,备注\n20240101,张三,转专业\nT0086,孙七,班主任\n",
        [TWO[0], ("t0086", "孙七", None, "admin")],
    ),
    "a column with no header": ("学号,姓名,\n20240101,张三,转专业\n20240102,李四,\n", TWO),
    "a header in a table of its own": (
        '<table><tr><th>学号<th>姓名</table><table><tr><td>="20240101"<td>张三<tr><td>20240102<td>李四</table>',
        TWO,
    ),
    "a remark before a person": ("备注,学号\n注：转专业,20240101\n", [("20240101", None, None, "member")]),
}


@pytest.mark.parametrize("case", OWN)
def test_other_rosters_of_those_kinds(folder, case):
    content, wanted = OWN[case]
    assert check(saved(folder, content))[0] == wanted


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Student,ID,Section\nJane,412001,A\n", "'ID' is the export's own numbering"),
        ("学生,ID,班级\n张三,412001,A\n", "'ID' is the export's own numbering"),
        ("Student Name,Student ID,Student SIS ID\nJane,412001,\n", "--column 'Student ID=name'"),
        ("ID,Name\n1,Jane\n2,John\n", "--column ID=name"),
        ("姓名\n张三\n", "no column gives the name to log in with"),
        ("学号,姓名,工号,姓名\n1,a,2,b\n", "If they are lists side by side, give each the same headers"),
        ("学号,姓名,班级,学号,姓名\n1,a,x,2,b\n", "side by side"),
        ("Username,Name\njdoe,Doe, Jane\n", "row 2, column C: it has more cells than the header"),
        ("学号,姓名\n,张三\n", "row 2, column A '学号': it is empty"),
        ("学号,姓名,班级\n1,张三,甲\n1,李四,乙\n", "'1' is in row 2 too"),
        (as_xlsx([["学号"], [110101200001011234]]), "has rounded this number"),
        ("20240101,张三,student,hunter2-secret\n", "no header that aictl knows"),
        ("<html><frameset></frameset>", "sheets are in another folder"),
        ("\n", "is empty"),
        ("学号,姓名\nNaN,张三\n", "what an export writes for an empty cell"),
    ],
    ids=range(15),
)
def test_a_doubt_is_named(folder, content, said):
    with pytest.raises(BadInput, match=said):
        check(saved(folder, content))


@pytest.mark.parametrize(
    ("title", "wanted"),
    [
        (f"班级：{AI} 共2人", AI),
        (f"学院：信息学院；班级：{AI}；人数：2", AI),
        (f"课程,深度学习,班级,{AI}", AI),
        (f"班级：,{AI},班主任：,孙七", AI),
        ("班级：,,教师：孙七", None),
        ("班级：______ 教师：______", None),
    ],
)
def test_the_class_in_a_title(folder, title, wanted):
    assert check(saved(folder, f"{title}\n学号,姓名\n20240101,张三\n"))[0] == [("20240101", "张三", wanted, "member")]


@pytest.mark.parametrize(
    "text",
    [
        "班级：甲,,,班级：乙\n学号,姓名,,学号,姓名\n1,a,,3,c\n2,b,,4,d\n",
        "班级：甲\n学号,姓名,学号,姓名\n1,a,2,b\n班级：乙\n学号,姓名,学号,姓名\n3,c,4,d\n",
        "班级：甲\n序号,学号,姓名,序号,学号,姓名\n1,1,a,2,2,b\n班级：乙\n序号,学号,姓名,序号,学号,姓名\n1,3,c,2,4,d\n",
    ],
    ids=["side by side", "stacked", "stacked and numbered"],
)
def test_each_block_has_the_class_of_the_title_above_it(folder, text):
    assert [user[2] for user in sorted(check(saved(folder, text))[0])] == ["甲", "甲", "乙", "乙"]


@pytest.mark.parametrize(
    "row",
    [
        "以下空白",
        "本班共2人",
        "学生人数,2",
        "男生1人 女生1人",
        "平均分,,90",
        "2026-09-01",
        "2026年9月1日",
        "班主任,孙七",
    ],
)
def test_a_closing_row_is_no_person(folder, row):
    users, said = check(saved(folder, f"学号,姓名,成绩\n20240101,张三,90\n20240102,李四,90\n{row}\n"))
    assert (users, "row 4" in said) == (TWO, True)


def test_a_worksheet_or_a_column_that_is_not_read_is_named(folder):
    said = check(saved(folder, workbook(甲=rows("学号,姓名\n20240101,张三,x"), 乙=rows("20240102,李四"))))[1]
    assert "only '甲' is read, and not 乙" in said
    assert "not read: column C" in said


def test_a_check_shows_who_has_no_class_and_an_import_refuses_them(folder):
    text = "学号,班级\n1,B\n2,\n"
    users, said = check(saved(folder, text))
    assert ([user[2] for user in users], "row 3, column B '班级': it is empty" in said) == (["B", None], True)
    with pytest.raises(BadInput, match="it is empty"):
        tenants_of(folder, text)


def test_a_list_with_no_header_is_read_by_its_letters(folder):
    file = saved(folder, "20240101,张三\n20240102,李四\n")
    assert check(file, "--column=A=name", "--column=B=full_name")[0] == TWO


def test_each_row_that_is_left_out_is_reported(folder):
    page = "<table><tr><td>学号<td>姓名<tr><td>20240101<td>张三<tr style='display:none'><td>20240102<td>李四"
    users, said = check(saved(folder, f"{page}<tr><td>合计<td>2人<tr><td>制表人：孙七</table>"))
    assert users == TWO[:1]
    for words in ("rows are left out: 3", "row 4: the total says 2, but 1 people", "row 5: '制表人:孙七' is no person"):
        assert words in said


def test_a_file_that_is_not_unicode_names_its_encoding_and_the_option_overrides_it(folder):
    file = saved(folder, "学号,姓名\n20240101,张三\n20240102,李四\n".encode("gbk"))
    assert "was read as GB18030: '张三', '李四'" in check(file)[1]
    assert "not Unicode" not in check(saved(folder, "学号,姓名\n20240101,张三\n"))[1]
    file = saved(folder, "Username,Name\n1,Müller\n".encode("cp1252"))
    assert [check(file, f"--encoding={name}")[0][0][1] for name in ("windows-1252", "gbk")] == ["Müller", "M黮ler"]
    with pytest.raises(BadInput, match="--encoding: give one such as"):
        check(file, "--encoding=rot13")


NAMES = st.builds(str.__add__, st.sampled_from("张李王赵刘陈"), st.text("伟芳娜敏静丽强磊", min_size=1, max_size=2))
PEOPLE = st.lists(
    st.tuples(st.integers(1, 10**8 - 1), NAMES, st.sampled_from([AI, DATA]), st.booleans()),
    min_size=1,
    max_size=8,
    unique_by=lambda person: person[0],
)


@given(people=PEOPLE, data=st.data())
def test_any_order_layout_and_format_gives_the_same_people(folder, people, data):
    order, indent = data.draw(st.permutations(range(5))), [""] * data.draw(st.integers(0, 2))
    pad = data.draw(st.sampled_from([str, " {} ".format, "\t{}".format]))
    blocks = data.draw(st.integers(1, 3))
    header = ["学号", "姓名", "班级", "身份", "性别"]
    cells = [
        [Number(number, "00000000", f"{number:08}"), pad(name), pad(own), "教师" if teaches else "学生", "女"]
        for number, name, own, teaches in people
    ]
    table = [[header[index] for index in order] * blocks]
    for first in range(0, len(cells), blocks):
        table.append([person[index] for person in cells[first : first + blocks] for index in order])
        table += data.draw(st.sampled_from([[], [[]], [table[0]]]))
    table = [["2026年秋季学期学生名单"], []] * data.draw(st.integers(0, 1)) + table
    table += [["合计", f"{len(people)}人"]] * data.draw(st.integers(0, 1))
    table = [indent + row for row in table]
    if form := data.draw(st.sampled_from([None, None, *WORKBOOKS])):
        content = WORKBOOKS[form](table)
    else:
        encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))
        content = as_csv(table, encoding, data.draw(st.sampled_from(",;\t")), data.draw(st.sampled_from(["\n", "\r"])))
    wanted = [(f"{number:08}", name, own, "admin" if teaches else "member") for number, name, own, teaches in people]
    assert sorted(check(saved(folder, content))[0]) == sorted(wanted)


TENANTS = {"ai": Tenant("ai", description="人工智能 2401 班"), "cs-101": Tenant("cs-101"), "b": Tenant("b")}


def tenants_of(folder, text, tenant=None, known=None):
    people = read_roster(read_table(saved(folder, text), COLUMNS), not tenant)
    return [(user["name"], user["tenant"]) for user in placed(people, tenant, TENANTS, known or {})]


def test_a_class_is_the_tenant_with_that_name_or_description(folder):
    assert tenants_of(folder, f"学号,班级\n1,{AI}\n2,CS 101\n3,B\n") == [("1", "ai"), ("2", "cs-101"), ("3", "b")]


def test_a_class_with_no_tenant_gets_one_however_its_rows_spell_it(folder):
    text = f"学号,班级\n1,{DATA}\n2,{DATA[:3]} {DATA[3:]}\n3,{AI}\n4,art\n5,Theirs\n"
    made = new_classes(read_roster(read_table(saved(folder, text), COLUMNS)), TENANTS, ["theirs"]).values()
    assert sorted((own.name.partition("-")[0], own.title) for own in made) == [
        ("art", ""),
        ("class", "Theirs"),
        ("class", DATA),
    ]


def test_a_teacher_of_two_classes_has_a_role_in_each(folder):
    text = f"工号,姓名,班级,身份\nt1,孙七,{AI},教师\nt1,孙七,B,学生\n"
    people = read_roster(read_table(saved(folder, text), COLUMNS))
    (user,) = revise_all({}, placed(people, None, TENANTS, {}), TENANTS)
    assert (user.tenant, user.roles) == ("ai", {"ai": "admin", "b": "member"})
    with pytest.raises(BadInput, match="t1 is in row 2 too, and has one role in a tenant"):
        tenants_of(folder, text, "ai")


def test_another_mail_address_never_changes_a_namesake(folder):
    known = {"pete": User("pete", "ai", email="pete@example.edu")}
    assert tenants_of(folder, "Email\nPete@example.edu\n", "ai", known) == [("pete", "ai")]
    with pytest.raises(BadInput, match="has another mail address"):
        tenants_of(folder, "Email\npete@example.org\n", "ai", known)
