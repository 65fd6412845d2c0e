"""minisign's format: against the real program, and against what files go through."""

import codecs
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aictl.bundle.minisign import PublicKey, SecretKey, Signature
from real_programs import minisign_command

CONTENT = b'{"format": 1}'
keys = st.builds(SecretKey, st.binary(min_size=8, max_size=8), st.binary(min_size=32, max_size=32))
comments = st.text(st.characters(exclude_categories=["Cc", "Cs"])).map(str.encode)
SAVED = [
    lambda file: file,
    lambda file: file.rstrip(b"\n"),
    lambda file: codecs.BOM_UTF8 + file.replace(b"\n", b"\r\n") + b"\r\n",
    lambda file: file.decode().replace("\n", "\r\n").encode("utf-16"),
]


@pytest.fixture(scope="module")
def program():
    return minisign_command()


@pytest.fixture
def minisign(program, tmp_path):
    (tmp_path / "file").write_bytes(CONTENT)

    def run(*arguments, expect=0, stdin=""):
        done = subprocess.run([*program, *arguments], cwd=tmp_path, input=stdin, capture_output=True, text=True)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_minisign_checks_our_signature_and_signs_with_our_key(minisign, tmp_path):
    key = SecretKey.generate()
    (tmp_path / "key").write_bytes(key.encoded())
    (tmp_path / "keys.pub").write_bytes(key.public.encoded() + SecretKey.generate().public.encoded())
    (tmp_path / "file.minisig").write_bytes((ours := key.sign(CONTENT, b"for campus")).encoded())
    assert "Trusted comment: for campus" in minisign("-V", "-H", "-p", "keys.pub", "-m", "file")
    minisign("-S", "-s", "key", "-m", "file", "-t", "for campus", "-x", "theirs")
    assert Signature.parse((tmp_path / "theirs").read_bytes()) == ours
    (tmp_path / "file").write_bytes(CONTENT + b" ")
    assert "verification failed" in minisign("-V", "-P", key.public.line, "-m", "file", expect=1)


def test_we_check_minisigns_signature_and_sign_with_its_key(minisign, tmp_path):
    minisign("-G", "-W", "-s", "key", "-p", "key.pub")
    minisign("-S", "-s", "key", "-m", "file")
    (public,) = PublicKey.parse_all((tmp_path / "key.pub").read_bytes())
    assert public.id == (tmp_path / "key.pub").read_text().splitlines()[0].split()[-1].zfill(16)
    theirs = Signature.parse((tmp_path / "file.minisig").read_bytes())
    assert public.has_signed(CONTENT, theirs)
    assert not public.has_signed(CONTENT + b" ", theirs)
    assert SecretKey.parse((tmp_path / "key").read_bytes()).sign(CONTENT, theirs.comment) == theirs
    minisign("-S", "-l", "-s", "key", "-m", "file")
    with pytest.raises(ValueError, match="not a prehashed"):
        Signature.parse((tmp_path / "file.minisig").read_bytes())


@pytest.mark.full  # minisign's scrypt takes 1 GiB.
def test_the_advice_for_a_key_with_a_password_works(minisign, tmp_path):
    minisign("-G", "-s", "key", "-p", "key.pub", stdin="words\nwords\n")
    with pytest.raises(ValueError, match="minisign -C -W -s FILE"):
        SecretKey.parse((tmp_path / "key").read_bytes())
    minisign("-C", "-W", "-s", "key", stdin="words\n")
    key = SecretKey.parse((tmp_path / "key").read_bytes())
    assert [key.public] == PublicKey.parse_all((tmp_path / "key.pub").read_bytes())


@given(keys, st.binary(), comments, st.sampled_from(SAVED))
def test_a_file_means_the_same_however_it_was_saved(key, content, comment, saved):
    assert SecretKey.parse(saved(key.encoded())) == key
    assert PublicKey.parse_all(saved(key.public.encoded() * 2)) == [key.public] * 2
    signature = Signature.parse(saved(key.sign(content, comment).encoded()))
    assert signature.comment == comment
    assert key.public.has_signed(content, signature)


@given(keys, st.data())
def test_a_damaged_file_is_refused_or_proves_nothing_new(key, data):
    def damaged(file):
        start = data.draw(st.integers(0, len(file)))
        return file[:start] + data.draw(st.binary(max_size=3)) + file[start + data.draw(st.integers(0, 3)) :]

    signature = key.sign(CONTENT, b"a comment")
    with suppress(ValueError):
        found = Signature.parse(damaged(signature.encoded()))
        assert key.public.has_signed(CONTENT, found) == (found == signature)
    with suppress(ValueError):
        for public in PublicKey.parse_all(damaged(key.public.encoded())):
            assert public.has_signed(CONTENT, signature) == (public == key.public)
    with suppress(ValueError):
        assert SecretKey.parse(damaged(key.encoded())).seed == key.seed


@given(st.binary(max_size=40), st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_BE]))
def test_noise_is_refused_in_words(noise, mark):
    for parse in (Signature.parse, SecretKey.parse):
        with pytest.raises(ValueError, match="minisign's format"):
            parse(mark + noise)
