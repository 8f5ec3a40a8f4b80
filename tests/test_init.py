import json

from conftest import REPOSITORY


def test_a_study_has_the_checkouts_graph_and_no_analytics(run, new_study):
    for name in ("dvc.yaml", "params.yaml", "configs/_base_/runtime.py", "profiles/paper/params.yaml", ".dvcignore"):
        assert (new_study / name).read_bytes() == (REPOSITORY / name).read_bytes()
    assert run("dvc", "config", "core.analytics", cwd=new_study).stdout.strip() == "false"
    assert not list(new_study.glob("**/dvc.lock"))


def test_init_keeps_a_users_files_and_mends_the_link(run, new_study):
    (new_study / "configs/bcn.py").write_text("mine = 1\n")
    (new_study / ".gitignore").write_text("*.mine")
    (new_study / "bcn_mm").unlink()
    (new_study / "bcn_mm").symlink_to(new_study / "configs")
    assert "run `bcn-mm init .`" in run("bcn-mm", "stage", "report", cwd=new_study, succeeds=False).stderr
    assert json.loads(run("bcn-mm", "init", new_study, "--json").stdout)["kept"] == ["configs/bcn.py"]
    assert (new_study / "configs/bcn.py").read_text() == "mine = 1\n"
    assert (new_study / ".gitignore").read_text().startswith("*.mine\n/bcn_mm\n")
    assert (new_study / "bcn_mm").resolve() == REPOSITORY / "bcn_mm"


def test_init_leaves_a_folder_named_as_the_link_alone(run, tmp_path):
    (tmp_path / "bcn_mm").mkdir()
    assert "bcn_mm: is in the way" in run("bcn-mm", "init", tmp_path, succeeds=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bcn_mm"]
