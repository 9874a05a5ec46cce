import pytest

import taxoloom
from taxoloom import UserError
from taxoloom.runs.folder import RunFolder, replacing, require_unused
from tests.small_runs import annals


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (file := tmp_path / "a.txt").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(file) as partial:
        partial.write_bytes(b"half")
        raise OSError("the disk is full")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"a.txt": b"old"}


def test_a_folder_that_a_mac_has_shown_is_still_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    require_unused(tmp_path)
    (tmp_path / ".notes").touch()
    with pytest.raises(UserError, match="not an empty folder"):
        require_unused(tmp_path)


def test_settings_of_another_version_give_one_clear_error(tmp_path):
    with RunFolder(run := annals(tmp_path / "run")) as folder:
        folder.set_facts(config=folder.fact("config") | {"shapes": {}})
    with pytest.raises(UserError, match=r"(?s)cannot use the settings of the run.*shapes: unknown key"):
        taxoloom.resume(run)
