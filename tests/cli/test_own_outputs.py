"""Every command replaces only what it wrote, and makes again what is damaged."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import REPOSITORY
from support.commands import invoke
from support.palette import MODEL, Colour, write_classes, write_texture

from bcn_mm.cli import mim_scripts
from bcn_mm.cli.main import app
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.outputs import LEDGER, own_outputs
from bcn_mm.corpus import collect
from bcn_mm.formats import read_dataset
from bcn_mm.pipeline.backend import Costs

MINE = b"video,query\nmine.mp4,an evening of labelling\n"
# Each writes into the folder `out`.
WRITERS = {
    "audit": f"audit clips --model {MODEL} --no-copies --workers 0 --cache cache --out out",
    "clips": "clips corpus.csv --seconds 1 --shortest 0.1 --out out/clips.csv",
    "collect": "collect words.txt --rate 1000 --out out",
    "compare": f"compare clips {MODEL} --protocol knn --folds 2 --no-copies --workers 0 --cache cache --out out",
    "dedup": "dedup twins --against twins --cache cache --report out/pairs.csv",
    "embed": f"embed {MODEL} clips --workers 0 --cache cache --out out/features.npz",
    "export": "export {bcn_checkpoint} --out out/backbone.safetensors",
    "features": f"features twins --model {MODEL} --workers 0 --name colour --out out",
    "fit": f"fit clips --model {MODEL} --no-copies --workers 0 --cache cache --out out/classifier.safetensors",
    "index": f"index clips --model {MODEL} --workers 0 --cache cache --out out",
    "pack": "pack corpus.csv --format corpus --out out",
    "predict": "predict classifier.safetensors clips --workers 0 --cache cache --out out/labels.csv",
    "prototypes": "prototypes corpus.csv --text-model {text_model} --max-clusters 2 --cache cache --out out",
    "queries": "queries words.txt --out out/queries.csv",
    "search": "search index --topics topics.txt --top 1 --run out/run.txt --html out/hits.html",
}
# These have tests of their own. `fetch` adds only clips that are absent, and `quote` only fills marked blocks.
OTHER_WRITERS = {"sample", "init", "graph", "fetch", "quote", "get", "table"}
IN_STUDIES = {"run"}
READERS = {"check", "check-gpu", "doctor", "explain", "inspect", "score", "verify"}
DAMAGES = {"cut": lambda data: data[: len(data) // 2], "empty": lambda data: b"", "garbage": lambda data: b"\xff" * 200}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    videos = sorted(write_classes(folder / "clips", 4).rglob("*.mp4"))[::2]
    rows = [(video.relative_to(folder), video.parent.name, f"a ball {video.stem}") for video in videos]
    pd.DataFrame(rows, columns=["video", "query", "title"]).to_csv(folder / "corpus.csv", index=False)
    shutil.copyfile(write_texture(folder / "twins/a.mp4", 0), folder / "twins/b.mp4")
    (folder / "words.txt").write_text("kite\n")
    (folder / "topics.txt").write_text("1701 something red\n")
    invoke("index", folder / "clips", "--model", MODEL, "--cache", folder / "other_cache", "--out", folder / "index")
    options = ["--model", MODEL, "--no-copies", "--cache", folder / "other_cache"]
    invoke("fit", folder / "clips", *options, "--out", folder / "classifier.safetensors")
    return folder


@pytest.fixture
def command(inputs, tmp_path, monkeypatch, request):
    """Runs one of `WRITERS` among copies of the inputs."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "here"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "here/cache"))
    monkeypatch.setattr(collect, "_search", lambda site, search: {"videos": [["abc", "A kite", 60]]})

    def command(name, out="out"):
        words = [f"{out}{word[3:]}" if word.startswith("out") else word for word in WRITERS[name].split()]
        done = invoke(*(request.getfixturevalue(word[1:-1]) if word[0] == "{" else word for word in words))
        assert done.exit_code == 0, done.output
        return done.stdout

    return command


def contents(folder):
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def edit(path):
    """As a user would, so that the file still opens."""
    if path.suffix == ".npy":
        np.save(path, np.arange(7))
    elif path.suffix == ".npz":
        np.savez(path, **dict(np.load(path)) | {"features": np.ones((12, 3))})
    else:
        path.write_bytes(path.read_bytes() + b"\n")


def test_every_command_is_covered():
    names = {one.name or one.callback.__name__.replace("_", "-") for one in app.registered_commands}
    assert names == {*WRITERS, *OTHER_WRITERS, *IN_STUDIES, *READERS}


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_files_and_no_others(command, monkeypatch, name):
    command(name)
    written = contents("out")
    assert written
    put(Path("out/notes.txt"), MINE)
    put(Path("out/.parts/film.mkv"), MINE)
    Path("out").rename("moved")
    # The lists of a collection are named after its folder.
    command(name, "moved" if name != "features" else Path("moved").rename("out"))
    kept = Path("out" if name == "features" else "moved")
    assert contents(kept).keys() == {*written, Path("notes.txt"), Path(".parts/film.mkv")}
    kept.rename("earlier")

    # From here on no clip may be encoded and no cache made: the refusal comes before the work.
    shutil.rmtree("cache", ignore_errors=True)
    monkeypatch.setattr(Colour, "stop_at", Colour.encoded)
    for file in written:
        put("out" / file, MINE)
        with pytest.raises(InputError, match=file.name):
            command(name)
        assert contents("out") == {file: MINE}
        shutil.rmtree("out")
    assert not [*Path("cache").rglob("*.np?"), *Path("cache").rglob("entries-*")]

    # A log is only added to, and nobody edits a shard.
    for file in (file for file in written if file.suffix != ".jsonl" and not file.name.startswith("shard")):
        edit(shutil.copytree("earlier", Path("out")) / file)
        before = contents("out")
        with pytest.raises(InputError, match=file.name):
            command(name)
        assert contents("out") == before
        shutil.rmtree("out")


@pytest.mark.parametrize("spelling", ["q.mp4", "twins/../q.mp4", "here/q.mp4", "soft.html", "hard.html"])
def test_a_query_is_safe_however_it_is_spelt(command, spelling):
    video = Path(shutil.copyfile("clips/red/0.mp4", "q.mp4")).read_bytes()
    Path("here").symlink_to(".")
    Path("soft.html").symlink_to("q.mp4")
    os.link("q.mp4", "hard.html")
    with pytest.raises(InputError, match="is in the way"):
        invoke("search", "index", "q.mp4", "--html", spelling)
    assert Path(spelling).read_bytes() == video
    assert Path("soft.html").is_symlink()


def test_our_own_file_is_kept_as_an_input_and_from_another_command(command):
    command("embed")
    before = contents("out")
    with pytest.raises(InputError, match="is an input"):
        invoke("embed", "out/features.npz", "clips/red", "--out", "out/../out/features.npz")
    with pytest.raises(InputError, match="nothing shows that `bcn-mm search` wrote it"):
        invoke("search", "index", "red", "--html", "out/features.npz")
    with pytest.raises(InputError, match="two outputs"):
        invoke("search", "index", "--topics", "topics.txt", "--run", "out/a", "--html", "out/a")
    assert contents("out") == before


def test_one_message_names_all_that_is_in_the_way(tmp_path):
    for name in "ac":
        put(tmp_path / name, MINE)
    refusal = pytest.raises(InputError, match=r"/a: is in the way.* too: c$")
    with refusal, own_outputs("test", *(tmp_path / name for name in "abc")):
        pass


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with own_outputs("test", tmp_path / "a.csv"):
        put(tmp_path / "a.csv", MINE)
        with pytest.raises(InputError, match="in the way"):
            write_text(tmp_path / "a.csv", "ours")
    assert contents(tmp_path) == {Path("a.csv"): MINE}


def test_a_kill_between_the_note_and_the_renaming_blocks_no_rerun(tmp_path, monkeypatch):
    def write(text):
        with own_outputs("test", tmp_path / "a.csv"):
            write_text(tmp_path / "a.csv", text)

    def killed(source, target):
        if target.name == "a.csv":
            raise KeyboardInterrupt
        source.rename(target)

    write("first")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed)
        write("second")
    write("third")
    assert (tmp_path / "a.csv").read_text() == "third"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["embed", "export", "features", "fit", "index", "pack", "prototypes"])
def test_what_bears_our_stamp_is_replaced_without_a_note(command, name):
    command(name)
    before = contents("out")
    (ledger,) = Path("out").rglob(LEDGER)
    ledger.unlink()
    command(name)
    assert contents("out") == before


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["index", "pack", "prototypes"])
def test_a_damaged_folder_is_made_again(command, name, damage):
    command(name)
    whole = contents("out")
    # One of each kind. A text that is cut cannot be told from one that was edited.
    for file in {file.suffix: file for file in whole if file.suffix != ".txt"}.values():
        put("out" / file, DAMAGES[damage](whole[file]))
        command(name)
        assert contents("out") == whole


@pytest.mark.slow
def test_an_index_is_made_again_whichever_file_is_lost(command):
    command("index")
    whole = contents("out")
    for file in whole:
        ("out" / file).unlink()
        command("index")
        assert contents("out") == whole


def flip(data):
    return data[:-200] + bytes(255 - byte for byte in data[-200:-196]) + data[-196:]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dedup", "embed", "pack", "prototypes"])
def test_a_damaged_cache_is_made_again(command, name):
    said, whole = command(name), contents("out")
    for damage in (*DAMAGES.values(), flip):
        for kind in {"".join(file.suffixes) for file in contents("cache")}:
            for file in Path("cache").rglob(f"*{kind}"):
                put(file, damage(file.read_bytes()))
            assert (command(name), contents("out")) == (said, whole)


@pytest.mark.parametrize("damaged", ["*.npz", "*.bin"])
def test_damaged_parts_are_made_again(command, damaged):
    command("pack")
    invoke(*WRITERS["pack"].split()[:-1], "again", "--shard", "0/1")
    (part,) = Path("again/.parts").glob(damaged)
    put(part, DAMAGES["cut"](part.read_bytes()))
    put(part.with_name(f"{part.name.partition('.')[0]}.journal"), b"\xff" * 200)
    command("pack", "again")
    assert contents("again") == contents("out")
    assert read_dataset(Path("again"), "pack").count_frames().tolist() == [2] * 6


@pytest.mark.parametrize("text", ["", "[]", "null", '{"a": {"sec', '{"a": {"seconds": 1}}', '{"a": 1}'])
def test_a_damaged_history_is_begun_again(tmp_path, text):
    (tmp_path / "history.json").write_text(text)
    Costs(tmp_path / "history.json").add("b", 3, 5)
    history = Costs(tmp_path / "history.json")
    assert (history.seconds("a"), history.peak_bytes("b")) == (3, 5)


def test_sample_takes_no_folder_that_holds_anything(tmp_path):
    put(tmp_path / "corpus.csv", MINE)
    with pytest.raises(InputError, match="is not empty"):
        invoke("sample", tmp_path)
    assert contents(tmp_path) == {Path("corpus.csv"): MINE}


def test_init_and_graph_keep_the_users_links_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (".git", ".dvc", "my_code"):
        Path(folder).mkdir()
    Path("bcn_mm").symlink_to("my_code")
    put(Path("ignored"), b"*.tmp\r\n*.bak")
    Path(".gitignore").symlink_to("ignored")
    put(Path("dvc.yaml"), b"stages: {}\n")
    put(Path("dvc.yaml.old"), MINE)
    invoke("init", ".")
    invoke("graph", "--params", "params.yaml")
    assert Path(".gitignore").is_symlink() and Path("bcn_mm").is_symlink()
    assert Path("ignored").read_bytes().startswith(b"*.tmp\r\n*.bak\n/data/\n")
    assert (Path("dvc.yaml.old").read_bytes(), Path("dvc.yaml.old1").read_bytes()) == (MINE, b"stages: {}\n")


def test_mim_keeps_the_users_files_in_its_work_folder(study, tmp_path, monkeypatch):
    def mim(script, *words):
        common = [REPOSITORY / "configs/qs.py", *words, "--params", study.root / "params.yaml", "--work-dir", tmp_path]
        monkeypatch.setattr(sys, "argv", ["mim", *map(str, common), "--cfg-options", "train_cfg.stages=[1]"])
        getattr(mim_scripts, f"{script}_main")()

    monkeypatch.setenv("LOCAL_RANK", "0")
    testing = ("test", tmp_path / "checkpoint.pth")
    for name in ("qs.py", "checkpoint.pth", "unreadable.csv", "records/ucf101.json"):
        put(tmp_path / name, MINE)
        with pytest.raises(SystemExit, match=f"{name}: is in the way"):
            mim(*(testing if name.startswith("records") else ["train"]))
        assert contents(tmp_path) == {Path(name): MINE}
        (tmp_path / name).unlink()
    mim("train")
    mim(*testing)
    # As an earlier release left the folder.
    for ledger in list(tmp_path.rglob(LEDGER)):
        ledger.unlink()
    mim("train")
    mim(*testing)
    edit(tmp_path / "qs.py")
    with pytest.raises(SystemExit, match=r"qs.py: is in the way, since it has changed"):
        mim("train", "--resume")
