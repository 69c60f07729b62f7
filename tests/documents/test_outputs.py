import pytest

from stipula.documents.outputs import compare_folders, read_generated, sync_folders
from stipula.documents.writing import write_atomic
from stipula.errors import InputError


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_own_leftovers_go_and_foreign_files_stay(tmp_path):
    sync_folders({tmp_path: {"a.py": "a\n", "old/b.py": "b\n"}})
    (tmp_path / "mine.py").write_text("mine\n")
    (tmp_path / "copy.py").write_bytes((tmp_path / "a.py").read_bytes())
    (tmp_path / "old/__pycache__").mkdir()
    (tmp_path / "old/__pycache__/b.cpython-311.pyc").touch()
    sync_folders({tmp_path: {"a.py": "new\n"}})
    assert names(tmp_path) == ["a.py", "copy.py", "mine.py"]
    assert read_generated(tmp_path / "a.py") == "new\n"


def test_a_foreign_file_in_the_way_stops_everything(tmp_path):
    sync_folders({tmp_path: {"a.py": "old\n"}})
    (tmp_path / "b.py").write_text("mine\n")
    with pytest.raises(InputError, match=r"b\.py: is in the way"):
        sync_folders({tmp_path: {"a.py": "new\n", "b.py": "b\n"}})
    assert read_generated(tmp_path / "a.py") == "old\n"
    assert (tmp_path / "b.py").read_text() == "mine\n"


def test_a_failed_write_leaves_the_old_output_whole(tmp_path):
    sync_folders({tmp_path: {"a.py": "old\n", "gone.py": "old\n"}})
    (tmp_path / "sub").write_text("a file where a folder must go")
    with pytest.raises(InputError, match="cannot be written"):
        sync_folders({tmp_path: {"a.py": "new\n", "sub/b.py": "b\n"}})
    assert names(tmp_path) == ["a.py", "gone.py", "sub"]
    assert read_generated(tmp_path / "a.py") == "old\n"


def test_a_checkout_with_crlf_is_current(tmp_path):
    plan = {tmp_path: {"a.md": "one\ntwo\n"}}
    sync_folders(plan)
    page = tmp_path / "a.md"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert not compare_folders(plan).to_write


def test_pages_and_models_can_share_a_folder(tmp_path):
    sync_folders({tmp_path: {"a.py": ""}})
    sync_folders({tmp_path: {"index.md": ""}})
    assert names(tmp_path) == ["a.py", "index.md"]


def test_an_atomic_write_keeps_links_and_modes(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomic(link, "é\n")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == ("é\n".encode(), 0o600)
