"""Classes' titles, deadlines, and files on a teacher's own computer."""

import ntpath
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aictl.errors import AictlError, BadInput
from aictl.teaching.names import checked
from aictl.teaching.titles import checked_title, find_alike, find_class, name_for
from aictl.teaching.user import local_files
from aictl.teaching.user.deadlines import read_deadline

QUICK = settings(derandomize=True, max_examples=100, deadline=None)
TITLES = st.text(st.sampled_from("人工智能班級Ω12 -_/()aZ."), min_size=1, max_size=40).filter(
    lambda text: any(map(str.isalnum, text))
)


@QUICK
@given(st.lists(TITLES, max_size=6))
def test_each_title_gets_a_valid_name_of_its_own_and_leads_back_to_it(texts):
    titles = {}
    for title in map(checked_title, texts):
        if not find_class(title, titles):
            name = checked("tenant", name_for(title, titles))
            assert name not in titles
            titles[name] = title
            assert find_class(title, titles) == name


@pytest.mark.parametrize(
    ("title", "name"), [("Machine Learning 2", "machine-learning-2"), ("Kube System", "class-kube-system-")]
)
def test_a_title_in_latin_letters_gives_a_readable_name_unless_that_is_reserved(title, name):
    assert name_for(title, []).startswith(name)


KNOWN = {"cs101": "人工智能2401班", "b": "计算机1-12班", "c": "计算机11-2班", "d": "C程序设计"}


@pytest.mark.parametrize(
    ("text", "by_a_command", "by_a_roster"),
    [
        ("人工智能 ２４０１ 班", "cs101", "cs101"),
        ("计算机1—12班", "b", "b"),
        ("计算机11_2班", None, "c"),
        ("cs-101", None, "cs101"),
        ("计算机112班", None, None),
        ("C++程序设计", None, None),
    ],
)
def test_a_command_takes_no_class_that_is_only_alike(text, by_a_command, by_a_roster):
    spellings = {name: (name, title) for name, title in KNOWN.items()}
    assert (find_class(text, KNOWN), find_alike(text, spellings)) == (by_a_command, by_a_roster)


@pytest.fixture
def in_shanghai(monkeypatch):
    monkeypatch.setenv("TZ", "CST-8")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.usefixtures("in_shanghai")
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2027-03-01 18:00", "2027-03-01T18:00:00+08:00"),
        ("2027/3/1 8：05", "2027-03-01T08:05:00+08:00"),
        ("2027年3月1日18:00", "2027-03-01T18:00:00+08:00"),
        ("2027-03-01", "2027-03-01T23:59:59+08:00"),
        ("2027-03-01 24:00", "2027-03-01T23:59:59+08:00"),
        ("2027-03-01T10:00:30Z", "2027-03-01T18:00:30+08:00"),
    ],
)
def test_a_deadline_is_read_as_it_is_typed(text, meant):
    assert read_deadline(text).isoformat() == meant


@pytest.mark.parametrize("text", ["", "Friday", "03/01/2027", "2027-02-30", "2027-03-01 25:00", "0000-01-01"])
def test_what_is_no_deadline_is_refused(text):
    with pytest.raises(BadInput, match="Write it like"):
        read_deadline(text)


@QUICK
@given(st.one_of(st.text(st.sampled_from('.\\: a"C\udcff'), max_size=6), st.sampled_from(["CON", "nul.txt"])))
def test_no_name_of_a_students_leads_elsewhere_on_windows(name):
    own = local_files.local_name(name, "win32")
    assert ntpath.split(ntpath.normpath(ntpath.join("C:\\marks", own))) == ("C:\\marks", own)
    assert own.lower() not in ("con", "nul.txt")


def test_what_is_sent_comes_back_and_a_link_to_a_folder_is_named(tmp_path):
    (source := tmp_path / "week 1/empty").mkdir(parents=True)
    (script := source.parent / "运行.sh").write_bytes(b"true\r\n")
    script.chmod(0o755)
    (source.parent / "loop").symlink_to(".")
    upload, counted = local_files.Upload.of(source.parent), []
    assert local_files.download(upload.records(counted.append), tmp_path / "back", counted.append) == []
    back = tmp_path / "back/运行.sh"
    assert (back.read_bytes(), back.stat().st_mode & 0o100, back.stat().st_mtime) == (
        b"true\r\n",
        0o100,
        pytest.approx(script.stat().st_mtime),
    )
    assert (sum(counted), upload.left_out) == (12, [{"path": "loop", "why": "it is a link"}])
    assert (tmp_path / "back/empty").is_dir()


def test_a_download_that_breaks_leaves_nothing_and_none_replaces_a_file(tmp_path):
    def breaking():
        yield {"folder": ""}
        raise AictlError("cut short")

    with pytest.raises(AictlError, match="cut short"):
        local_files.download(breaking(), tmp_path / "marks", print)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "marks").touch()
    with pytest.raises(BadInput, match="exists"):
        local_files.target_for("marks", tmp_path)


def test_one_students_overlong_name_costs_only_that_folder(tmp_path):
    long, head = "x" * 300, {"executable": False, "modified": 0}
    records = [{"folder": ""}, {"folder": long}, {"file": f"{long}/a", **head}, {"bytes": b"1"}]
    records += [{"file": "b", **head}, {"bytes": b"2"}]
    (warning,) = local_files.download(records, tmp_path / "marks", print)
    assert ("too long" in warning, [file.read_bytes() for file in (tmp_path / "marks").iterdir()]) == (True, [b"2"])


def test_an_upload_that_is_run_again_sends_only_what_is_missing(tmp_path):
    for name in ("sent", "missing"):
        (tmp_path / name).write_text(name)
    rest = local_files.Upload.of(tmp_path).without({"sent"})
    assert (rest.size, [own["file"] for own in rest.records(print) if "file" in own]) == (7, ["missing"])
