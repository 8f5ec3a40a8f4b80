import math

import pytest
import torch
from mmaction.registry import MODELS
from mmaction.structures import ActionDataSample
from mmengine.optim import OptimWrapper
from mmengine.registry import init_default_scope
from support.reference import reference
from torch.testing import assert_close

import bcn_mm.models
from bcn_mm.calibration import History, build_store

SMALL = {"type": "LGDResNet3d", "stage_blocks": [1, 1], "base_channels": 8}


@pytest.fixture(autouse=True)
def mmaction_scope():
    init_default_scope("mmaction")


@pytest.mark.slow
def test_the_released_backbone_and_one_step_at_the_papers_size():
    torch.manual_seed(0)
    model = MODELS.build(
        {"type": "BCNRecognizer", "backbone": {"type": "LGDResNet3d", "depth": 50}, "cls_head": {"type": "BCNHead"}}
    )
    assert sum(parameter.numel() for parameter in model.backbone.parameters()) == 33_499_672
    shapes = []
    model.backbone.register_forward_hook(lambda _, __, maps: shapes.append(maps.shape))
    supervision = {
        "query": torch.tensor([7]),
        "target_ids": torch.tensor([[3, 9]]),
        "target_weights": torch.tensor([[0.75, 0.25]]),
        "prototype_query": torch.arange(6819) % 2015,
    }
    batch = {"inputs": torch.randint(256, (1, 1, 32, 112, 112, 3), dtype=torch.uint8), "supervision": supervision}
    before = {name: parameter.clone() for name, parameter in model.named_parameters()}
    logged = model.train_step(batch, OptimWrapper(torch.optim.SGD(model.parameters(), lr=0.08)))
    assert shapes == [(1, 2048, 8, 7, 7)]
    assert logged["loss"].item() == pytest.approx(math.log(2015) + math.log(6819), abs=1)
    assert all(parameter.isfinite().all() for parameter in model.parameters())
    assert [name for name, parameter in model.named_parameters() if torch.equal(parameter, before[name])] == []


def test_the_backbone_loads_the_weights_that_init_cfg_names(tmp_path):
    weights = MODELS.build(SMALL).state_dict()
    torch.save(weights, tmp_path / "backbone.pth")
    network = MODELS.build({**SMALL, "init_cfg": {"type": "Pretrained", "checkpoint": str(tmp_path / "backbone.pth")}})
    network.init_weights()
    assert_close(network.state_dict(), weights)


@pytest.mark.parametrize("form", ["exact", "bounded"])
def test_a_calibrated_step_never_reads_a_value_back_from_the_device(form):
    # A tensor on the meta device has no values, so anything that would make the host wait for one raises.
    with torch.device("meta"):
        head = MODELS.build({"type": "BCNHead", "num_queries": 5, "num_prototypes": 90, "calibration": {}})
        store, clips = build_store(form, 10, 90, primary_bytes=96), torch.arange(4)
        supervision = {
            "query": clips,
            "target_ids": torch.zeros(4, 2, dtype=torch.long),
            "target_weights": torch.ones(4, 2),
            "prototype_query": torch.arange(90) % 5,
            "history": store.read(clips),
        }
        head.stage = 2
        losses = head.loss(torch.ones(4, 2048, 1, 2, 2), supervision)
        (losses["loss_query"] + losses["loss_text"]).backward()
        store.write(clips, *head.rows_to_remember)
    assert head.fc_text.weight.grad.is_meta


def test_clips_are_normalised_and_stay_channels_last():
    clips = torch.randint(256, (8, 4, 8, 24, 24, 3), dtype=torch.uint8)
    inputs = bcn_mm.models.ClipPreprocessor(mean=(1, 2, 3), std=(2, 4, 8))({"inputs": clips})["inputs"]
    assert_close(inputs[:, :, 2], (clips[..., 2] - 3.0) / 8)
    maps = MODELS.build(SMALL).stem(inputs.flatten(0, 1))
    assert inputs.flatten(0, 1).is_contiguous(memory_format=torch.channels_last_3d)
    assert maps.is_contiguous(memory_format=torch.channels_last_3d)


@pytest.mark.parametrize(
    ("recognizer", "head"),
    [
        ("Recognizer3D", {"type": "I3DHead", "num_classes": 5, "in_channels": 64, "average_clips": "prob"}),
        ("BCNRecognizer", {"type": "BCNHead", "num_queries": 5, "num_prototypes": 9}),
    ],
)
def test_prediction_through_mmaction2(recognizer, head):
    model = MODELS.build({"type": recognizer, "backbone": SMALL, "cls_head": head}).eval()
    samples = model(torch.randn(2, 3, 3, 4, 16, 16), [ActionDataSample(), ActionDataSample()], mode="predict")
    assert [sample.pred_score.shape for sample in samples] == [(5,), (5,)]
    assert samples[1].pred_score.sum().item() == pytest.approx(1)


def head_outputs(rule, *, stage, **options):
    case = reference(rule)
    head = bcn_mm.models.BCNHead(num_queries=4, num_prototypes=10, **options)
    head.stage = stage
    supervision = {
        "query": case["query_labels"],
        "target_ids": torch.arange(10).repeat(6, 1),
        "target_weights": case["text_targets"],
        "cluster": torch.arange(6),
        "prototype_query": case["prototype_query"],
        "history": History(torch.zeros(6, 10), torch.zeros(6, dtype=torch.bool)),
    }
    return case, head.loss_by_logits({"query": case["query_logits"], "text": case["text_logits"]}, supervision)


@pytest.mark.parametrize("rule", ["paper", "released"])
def test_the_head_gives_the_reference_losses_in_stage_2(rule):
    case, outputs = head_outputs(rule, stage=2, calibration={"rule": rule})
    assert_close(outputs["loss_query"], case["expected_query_loss"])
    assert_close(outputs["loss_text"], case["expected_text_loss"])
    assert [outputs["t2q"].item(), outputs["q2t"].item()] == pytest.approx([1 / 3, 1 / 3])


@pytest.mark.parametrize("hard", [False, True])
def test_the_head_trains_on_the_primary_targets_in_stage_1(hard):
    case, outputs = head_outputs("paper", stage=1, calibration={}, hard_text_targets=hard)
    targets = torch.eye(10)[:6] if hard else case["text_targets"]
    assert_close(outputs["loss_text"], -(targets * case["text_logits"].log_softmax(dim=1)).sum(dim=1).mean())
    assert_close(outputs["loss_query"], -case["query_logits"].log_softmax(dim=1)[range(6), case["query_labels"]].mean())


# The cosines are [[1, 0.6], [0, 0.8]].
VIDEOS, TITLES = torch.tensor([[2.0, 0], [0, 1]]), torch.tensor([[1.0, 0], [0.6, 0.8]])


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ({"type": "TitleRegressionLoss"}, (0.5 + 0.6**2 / 2 + 0.2**2 / 2) / 2 / math.sqrt(2)),
        ({"type": "TripletRankingLoss", "margin": 0.5}, (0.1 + 0.3) / 2),
        ({"type": "InfoNCELoss", "temperature": 1}, sum(math.log1p(math.exp(-gap)) for gap in (0.4, 0.8, 1, 0.2)) / 4),
    ],
)
def test_the_baseline_losses_on_a_case_worked_by_hand(loss, expected):
    assert MODELS.build(loss)(VIDEOS, TITLES, torch.eye(2, dtype=torch.bool)).item() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["TripletRankingLoss", "InfoNCELoss"])
def test_a_clip_with_the_same_title_is_no_negative(name):
    assert MODELS.build({"type": name})(VIDEOS, TITLES.flip(0), torch.ones(2, 2, dtype=torch.bool)) == 0
