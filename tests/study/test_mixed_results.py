import errno
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from markdown_it import MarkdownIt
from matplotlib.font_manager import fontManager
from ruamel.yaml import YAML
from support import REPOSITORY

from bcn_mm.cli.output import metrics_summary
from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.overrides import lay_over
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.train import build_runner
from bcn_mm.evaluation.protocols.finetune import run_baseline
from bcn_mm.formats import read_dataset
from bcn_mm.reporting import pages
from bcn_mm.reporting.figures.picture import Picture
from bcn_mm.reporting.table import Table
from bcn_mm.study.configs import classifier_config
from bcn_mm.study.params import load_params
from bcn_mm.study.single_config import evaluate_config, profile_config


def test_a_checkpoints_classes_are_matched_by_name(study, tmp_path):
    config = with_imports(classifier_config(study, "baselines/small/i3d", 0, Path()))
    config.merge_from_dict({"work_dir": str(tmp_path), "default_hooks.checkpoint.interval": 1})
    packed = study.packed_benchmark("ucf101")
    benchmark = replace(packed, protocol=replace(packed.protocol, splits=(1,)))
    trained, checkpoint = run_baseline(config, "ucf101", benchmark), str(next(tmp_path.glob("split1/*.pth")))

    def ranked_names(record, among):
        split = record.splits[0]
        named = (
            [record.classes[label] for label in best if record.classes[label] in among] for best in split.predictions
        )
        return dict(zip(split.ids, named, strict=True))

    for classes in (trained.classes[::-1], trained.classes[:0:-1]):
        scored = run_baseline(config, "ucf101", replace(benchmark, classes=tuple(classes)), checkpoint)
        assert ranked_names(scored, classes).items() <= ranked_names(trained, classes).items()

    stored = torch.load(checkpoint, weights_only=False)
    stored["meta"]["dataset_meta"]["classes"][0] = "Other"
    torch.save(stored, checkpoint)
    with pytest.raises(InputError, match=f"has no class '{trained.classes[0]}'; it has Other"):
        run_baseline(config, "ucf101", benchmark, checkpoint)


def test_a_missing_test_video_shows_beside_the_score(study, bcn_checkpoint, tmp_path):
    table = read_dataset(shutil.copytree(study.data / "ucf101", tmp_path / "ucf101"), "ucf101")
    table.segment(table.held_out()[0]).path.unlink()
    config = profile_config(study, study.config("bcn"))
    config.benchmarks = {"set": {"path": str(table.root), "format": "ucf101", "protocol": {"views": 1}}}
    metrics = evaluate_config(config, bcn_checkpoint, {"set": tmp_path / "record.json"})
    assert metrics_summary(metrics).endswith(" (scored / listed 5 / 6)")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"optimizer": {"lr": 1}}, "the key optimizer; did you mean optim_wrapper.optimizer?"),
        ({"optimizer.lr": 1}, "the key optimizer; did you mean optim_wrapper.optimizer?"),
        ({"cpu_thread": 1}, "the key cpu_thread; did you mean cpu_threads?"),
        ({"train_dataloader": {"batchsize": 1}}, "did you mean train_dataloader.batch_size?"),
        ({"train_cfg.epochs": 1}, "did you mean train_cfg.first.epochs or train_cfg.second.epochs?"),
        ({"seed": 1}, "did you mean randomness.seed?"),
        ({"zzz": 1}, "a key of your own must stand in the config too"),
    ],
)
def test_a_key_that_nothing_reads_is_refused_with_the_likely_one(values, message):
    with pytest.raises(InputError) as caught:
        lay_over(read_config(REPOSITORY / "configs/bcn.py"), values, "recipe")
    assert str(caught.value).startswith("recipe: nothing reads")
    assert str(caught.value).endswith(message)


def test_every_recipe_and_section_of_the_parameters_is_checked(study, tmp_path):
    with pytest.raises(InputError, match="recipe: nothing reads the key optimizer"):
        profile_config(replace(study, recipe={"optimizer": {}}), study.config("bcn"))
    comparisons = replace(study.comparisons, supervised_recipe={"max_epochs": 1})
    with pytest.raises(InputError, match=r"supervised_recipe: .* did you mean train_cfg\.max_epochs"):
        classifier_config(replace(study, comparisons=comparisons), "finetune/small", 0, Path())
    text = (REPOSITORY / "params.yaml").read_text().replace("heading: K400", "headng: K400")
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=r"benchmarks\.k400\.headng: unknown key; did you mean heading\?"):
        load_params(tmp_path / "params.yaml")


@pytest.mark.slow
def test_a_benchmark_key_with_a_space_is_one_argument(run, new_study, write_tiny_params, study):
    values = YAML().load(path := write_tiny_params(new_study))
    values.update(generate={}, benchmarks={"my set": values["benchmarks"]["ucf101"]})
    values["ablations"]["benchmarks"] = ["my set"]
    YAML().dump(values, path)
    shutil.copytree(study.data, new_study / "data/demo")
    run("dvc", "repro", "pack_benchmark@my set", cwd=new_study)
    assert len(read_dataset(new_study / "work/demo/packs/benchmarks/my set", "pack")) == 18


@pytest.mark.parametrize("text", ["# of clips: 36", "- 5 dB", "+ more", "2024. A year", "1) one", "---", "===", "C #"])
def test_a_description_stays_text(text):
    page = pages.page([Table("name", text, text, [], [], [text])])
    expected = f"<h1>{text}</h1>\n<p>{text}</p>\n<ul>\n<li>{text}</li>\n</ul>\n"
    assert MarkdownIt().render(page) == expected
    assert f"<p>{text}</p>" in MarkdownIt().render(pages.index(text, [], {}))


def test_chinese_is_drawn_if_a_font_has_it_and_named_if_none_does(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if "DejaVu" in font.name])
    picture = Picture("a.png", "", (2, 1), lambda figure: figure.add_subplot())
    with_boxes = picture.save(tmp_path, "中").read_bytes()
    assert "since no installed font has 中" in capsys.readouterr().err

    pen, font = TTGlyphPen(None), FontBuilder(1000, isTTF=True)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    font.setupGlyphOrder([".notdef", "middle"])
    font.setupCharacterMap({ord("中"): "middle"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "middle": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "middle"], (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "One Character", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "font.ttf")
    fontManager.addfont(tmp_path / "font.ttf")
    assert picture.save(tmp_path, "中").read_bytes() != with_boxes
    assert "warning" not in capsys.readouterr().err


def test_a_first_step_that_the_scaler_skips_leaves_sgd_as_it_would_be_unfused(study, tmp_path, monkeypatch):
    config = profile_config(study, study.config("qs"))
    config.merge_from_dict({"work_dir": str(tmp_path), "log_level": "ERROR", "optim_wrapper.optimizer.lr": 0.1})
    runner, weights = build_runner(config), {}
    # Fresh memory is often zero, which would hide the fault.
    monkeypatch.setattr(torch, "empty_like", lambda tensor: torch.full_like(tensor, torch.nan))
    start = {name: value.clone() for name, value in runner.model.state_dict().items()}
    for fused in (True, False):
        runner.model.load_state_dict(start)
        settings = config.optim_wrapper.to_dict()
        settings["optimizer"]["fused"] = fused
        optimizer, scaler = runner.build_optim_wrapper(settings).optimizer, torch.amp.GradScaler("cpu")
        for factor in (torch.inf, 1, 1, 1):
            optimizer.zero_grad()
            scaler.scale(factor * sum(one.square().sum() for one in runner.model.parameters())).backward()
            scaler.step(optimizer)
            scaler.update()
        weights[fused] = [one.detach().clone() for one in runner.model.parameters()]
    torch.testing.assert_close(weights[True], weights[False])


@pytest.mark.parametrize(
    ("error", "is_the_disk"),
    [
        (PermissionError(errno.EACCES, "Permission denied"), False),
        (RuntimeError("CUDA out of memory"), False),
        (OSError("100 requested and 7 written"), True),
    ],
)
def test_little_space_is_blamed_only_for_a_write_that_fell_short(tmp_path, monkeypatch, error, is_the_disk):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    with pytest.raises(InputError if is_the_disk else type(error)), atomic_file(tmp_path / "a"):
        raise error


@pytest.mark.slow
def test_the_package_works_without_decord(run, study, tmp_path):
    blocked = "import sys; sys.modules['decord'] = None; from bcn_mm.cli.mim_scripts import train_main; train_main()"
    options = ["--params", study.root / "params.yaml", "--work-dir", tmp_path]
    assert "Wrote" in run(sys.executable, "-c", blocked, study.config("qs"), *options).stdout
