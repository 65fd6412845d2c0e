"""The file service's stream and worker, on real folders. The lab's tests have the UIDs and the API server."""

import io
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.aictl.cluster.plugins.module_utils.services.files import routes, stream, worker
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError

QUICK = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
NAMES = st.sampled_from(["a", "b.py", "作业", "with space", ".hidden", "new\nline", "\udcff"])
TREES = st.recursive(st.binary(max_size=50), lambda inner: st.dictionaries(NAMES, inner, max_size=4), max_leaves=12)


def ask(root, action, path="", records=(), **options):
    request = {"root": str(root), "path": path, "shown": f"~/{path}", "action": action, "options": options}
    return list(stream.decoded(stream.encoded(worker.answer(request, stream.encoded(records)))))


def result(*arguments, **options):
    return stream.result_of(ask(*arguments, **options))


def file(path, content=b"new"):
    return [{"file": path}, {"bytes": content}]


def whole(*parts):
    return [*(record for part in parts for record in part), {"result": {}}]


def make(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    path.mkdir()
    for name, inner in content.items():
        make(path / name, inner)


def content_of(path):
    return {inner.name: content_of(inner) for inner in path.iterdir()} if path.is_dir() else path.read_bytes()


@QUICK
@given(TREES)
def test_what_is_read_and_written_again_is_the_same(tmp_path_factory, content):
    root = tmp_path_factory.mktemp("tree")
    make(root / "from", content)
    ask(root, "write", "to/deep", ask(root, "read", "from"))
    assert content_of(root / "to/deep") == content
    ask(root, "remove", "to")
    assert content_of(root) == {"from": content}


@QUICK
@given(st.data())
def test_a_stream_that_is_cut_anywhere_leaves_only_whole_files_and_no_half_copy(tmp_path_factory, data):
    root, files = tmp_path_factory.mktemp("cut"), {"a": b"1" * 40, "b": b"2" * 40}
    sent = b"".join(stream.encoded(whole(*(file(*pair) for pair in files.items()))))
    cut = sent[: data.draw(st.integers(0, len(sent) - 1))]
    for action in ("write", "write_whole"):
        request = {"root": str(root), "path": action, "shown": "", "action": action, "options": {}}
        assert list(worker.answer(request, [cut[:7], cut[7:]]))[-1]["code"] == "cut_short"
    assert content_of(root).pop("write", {}).items() <= files.items()
    assert content_of(root).keys() <= {"write"}


@pytest.mark.parametrize("path", ["../outside/secret", "link/secret", "file-link", "inner/../../outside/secret"])
def test_no_path_or_link_leads_out(tmp_path, path):
    make(tmp_path / "outside", {"secret": b"theirs"})
    make(home := tmp_path / "home", {"inner": {}})
    (home / "link").symlink_to("../outside")
    (home / "file-link").symlink_to("../outside/secret")
    attempts = [("read", path), ("read", ""), ("list", path), ("write", "", whole(file(path))), ("remove", path)]
    for attempt in [*attempts, ("write", path, whole(file("")))]:
        try:
            answer = ask(home, *attempt, **({"replace": True} if attempt[0] == "write" else {}))
        except FilesError as error:
            answer = [{"code": error.code}]
        assert {"bytes": b"theirs"} not in answer
    assert content_of(tmp_path / "outside") == {"secret": b"theirs"}


def test_a_file_that_is_there_is_kept_unless_it_is_to_be_replaced(tmp_path):
    make(tmp_path / "own", {"a": b"mine", "blocked": b"a file"})
    done = result(tmp_path, "write", "own", whole(file("a"), file("blocked/b"), file("c")))
    assert (done["kept"], [own["path"] for own in done["left_out"]], done["files"]) == (["a"], ["blocked/b"], 1)
    assert content_of(tmp_path / "own") == {"a": b"mine", "blocked": b"a file", "c": b"new"}
    ask(tmp_path, "write", "own", whole(file("a")), replace=True)
    assert (tmp_path / "own/a").read_bytes() == b"new"


def test_a_whole_copy_is_never_written_twice(tmp_path):
    assert result(tmp_path, "write_whole", "copy", whole(file("a", b"first")))["files"] == 1
    assert result(tmp_path, "write_whole", "copy", whole(file("a", b"second"))) is None
    assert content_of(tmp_path) == {"copy": {"a": b"first"}}


def test_past_a_limit_the_code_is_taken_and_the_dataset_and_the_model_are_named(tmp_path):
    images = {f"{number}.jpg": b"" for number in range(9)}
    make(tmp_path / "own", images | {"a.pt": bytes(100), "main.py": bytes(10), "data": images, "src": {"b.py": b"b"}})
    os.mkfifo(tmp_path / "own/pipe")
    records = ask(tmp_path, "read", "own", room=[50, 12])
    assert [own["file"] for own in records if "file" in own] == ["src/b.py", "main.py"]
    assert {own["left_out"]: own["why"] for own in records if "left_out" in own} == {
        "a.pt": "it is too large",
        "*.jpg": "there are too many files",
        "data/*.jpg": "there are too many files",
        "pipe": "it is no plain file",
    }
    assert sum("file" in own for own in ask(tmp_path, "read", "own")) == 21


@pytest.mark.parametrize("room", [[5, 10], [100, 1]])
def test_writing_stops_at_the_disk_limit(tmp_path, room):
    with pytest.raises(FilesError, match="no room"):
        ask(tmp_path, "write_whole", "own", whole(file("a"), file("b")), room=room)
    assert content_of(tmp_path) == {}


@pytest.mark.parametrize(
    ("attempt", "code"),
    [
        (("read", "nothing"), "not_found"),
        (("remove", "."), "invalid_path"),
        (("write", "", whole([{"file": 7}])), "invalid_path"),
        (("write", "", whole([{"file": "a", "modified": "soon"}])), "invalid_value"),
    ],
)
def test_bad_input_has_a_code(tmp_path, attempt, code):
    with pytest.raises(FilesError) as caught:
        ask(tmp_path, *attempt)
    assert (caught.value.code, content_of(tmp_path)) == (code, {})


def test_a_share_that_is_not_mounted_does_not_pass_for_a_missing_folder(tmp_path):
    with pytest.raises(FilesError) as caught:
        ask(tmp_path / "home", "read", "work")
    assert caught.value.code == "share_unavailable"


@pytest.mark.parametrize("arguments", ["", "[]", "{}", '{"path": 1}', '{"path": "a", "uid": 0}'])
def test_an_action_takes_exactly_its_own_arguments(arguments):
    (record,) = routes.answer(None, "ann", "vision", "read", arguments, [])
    assert record == {"error": "this action takes path (str)", "code": "invalid_value"}


def test_a_chunked_body_is_read_to_its_end_and_no_further():
    connection = io.BytesIO(b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\nPOST")
    assert (b"".join(routes.body_of(connection, None, is_chunked=True)), connection.read()) == (b"abc", b"POST")
