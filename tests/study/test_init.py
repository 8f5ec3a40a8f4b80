import json

from support import REPOSITORY


def test_a_study_has_the_checkouts_graph_and_no_analytics(run, new_study):
    for name in ("dvc.yaml", "params.yaml", "configs/_base_/runtime.py", "profiles/paper/params.yaml", ".dvcignore"):
        assert (new_study / name).read_bytes() == (REPOSITORY / name).read_bytes()
    assert run("dvc", "config", "core.analytics", cwd=new_study).stdout.strip() == "false"
    assert not list(new_study.glob("**/dvc.lock"))


def test_init_keeps_a_users_files(run, new_study):
    (new_study / "configs/bcn.py").write_text("mine = 1\n")
    (new_study / ".gitignore").write_text("*.mine")
    assert json.loads(run("bcn-mm", "init", new_study, "--json").stdout)["kept"] == ["configs/bcn.py"]
    assert (new_study / "configs/bcn.py").read_text() == "mine = 1\n"
    assert (new_study / ".gitignore").read_text().startswith("*.mine\n/data/\n")
