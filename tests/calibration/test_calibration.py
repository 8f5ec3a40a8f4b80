import pytest
import torch
from support.reference import reference
from torch.testing import assert_close

from bcn_mm.calibration import (
    BoundedStore,
    ExactStore,
    History,
    build_store,
    calibrate,
    smooth_text_targets,
    soft_cross_entropy,
)
from bcn_mm.core.errors import InputError

INPUTS = ("query_logits", "text_logits", "query_labels", "text_targets", "prototype_query")
RULES = pytest.mark.parametrize("rule", ["paper", "released"])


def random_batch(seed, size=400, queries=6, prototypes=20):
    generator = torch.Generator().manual_seed(seed)
    owners = torch.randperm(prototypes, generator=generator) % queries
    own = torch.randint(prototypes, (size,), generator=generator)
    hint = torch.nn.functional.one_hot(own, prototypes) * 8.0
    sure = torch.rand(size, 1, generator=generator)
    text_logits = hint * sure + 2 * torch.randn(size, prototypes, generator=generator)
    query_logits = torch.nn.functional.one_hot(owners[own], queries) * 6 * sure
    query_logits += 2 * torch.randn(size, queries, generator=generator)
    return query_logits, text_logits, owners[own], hint.softmax(dim=1), owners


@RULES
def test_targets_and_branches_match_the_reference(rule):
    case = reference(rule)
    result = calibrate(*(case[name] for name in INPUTS), rule=rule)
    for name in ("query_targets", "text_targets", "refined_text", "branch", "query_distance", "text_distance"):
        assert_close(getattr(result, name), case[f"expected_{name}"], atol=1e-12, rtol=1e-9)


@RULES
def test_losses_and_gradients_match_the_reference(rule):
    case = reference(rule)
    case["query_logits"].requires_grad_(), case["text_logits"].requires_grad_()
    result = calibrate(*(case[name] for name in INPUTS), rule=rule)
    for head in ("query", "text"):
        loss = soft_cross_entropy(case[f"{head}_logits"], getattr(result, f"{head}_targets"))
        loss.backward()
        assert_close(loss, case[f"expected_{head}_loss"])
        assert_close(case[f"{head}_logits"].grad, case[f"expected_{head}_logit_gradient"])


def visits(rule, store):
    """The reference's rows as successive visits to clip 2. Yields the target trained on and the row remembered."""
    case, clip = reference(rule), torch.tensor([2])
    for row in range(6):
        result = calibrate(*(case[name][row : row + 1] for name in INPUTS[:4]), case["prototype_query"], rule=rule)
        targets, remembered = smooth_text_targets(result, store.read(clip), rule=rule)
        store.write(clip, remembered)
        yield targets[0], store.read(clip).targets[0].double()


@pytest.mark.parametrize(("form", "tolerance"), [("exact", 1e-6), ("bounded", 1e-3)])
def test_equation_9_over_several_visits(form, tolerance):
    case, store = reference("paper"), build_store(form, 4, 10, primary_bytes=136)
    running = case["expected_running_text_if_rows_are_visits_to_one_clip"]
    for row, (targets, remembered) in enumerate(visits("paper", store)):
        assert_close(remembered, running[row], atol=tolerance, rtol=0)
        expected = running[row] if case["expected_branch"][row] == 2 else case["text_targets"][row]
        assert_close(targets, expected, atol=tolerance, rtol=0)
    assert store.read(torch.arange(4)).visited.tolist() == [False, False, True, False]


def test_the_released_rule_averages_with_the_target_last_used():
    case = reference("released")
    expected = list(case["text_targets"][:4])
    for row in (4, 5):
        expected.append(0.9 * expected[-1] + 0.1 * case["expected_refined_text"][row])
    used = [targets for targets, _ in visits("released", ExactStore(4, 10))]
    assert_close(torch.stack(used), torch.stack(expected), atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("switches", "branches"),
    [({"text_to_query": False}, [0, 0, 0, 0, 2, 2]), ({"query_to_text": False}, [0, 0, 1, 1, 0, 0])],
)
def test_each_direction_can_be_switched_off(switches, branches):
    case = reference("paper")
    result = calibrate(*(case[name] for name in INPUTS), **switches)
    assert result.branch.tolist() == branches
    untouched = result.branch == 0
    assert_close(result.text_targets[untouched], case["text_targets"][untouched])
    assert result.query_targets[untouched].max(dim=1).values.eq(1).all()


@RULES
@pytest.mark.parametrize("seed", range(3))
def test_targets_are_distributions_and_prototype_order_does_not_matter(rule, seed):
    query_logits, text_logits, labels, primary, owners = random_batch(seed)
    result = calibrate(query_logits, text_logits, labels, primary, owners, rule=rule)
    assert set(result.branch.tolist()) == {0, 1, 2}
    for targets in (result.query_targets, result.text_targets, result.refined_text):
        assert targets.min() >= 0
        assert_close(targets.sum(dim=1), torch.ones(len(labels)))
    order = torch.randperm(len(owners), generator=torch.Generator().manual_seed(seed))
    shuffled = calibrate(query_logits, text_logits[:, order], labels, primary[:, order], owners[order], rule=rule)
    assert_close(shuffled.branch, result.branch)
    assert_close(shuffled.query_targets, result.query_targets)
    assert_close(shuffled.text_targets, result.text_targets[:, order])


def test_no_gradient_flows_into_a_target():
    batch = [part.requires_grad_() if part.is_floating_point() else part for part in random_batch(0)]
    result = calibrate(*batch)
    smoothed = smooth_text_targets(result, History(batch[3], torch.ones(400, dtype=torch.bool)))
    assert not any(tensor.requires_grad for tensor in (*vars(result).values(), *smoothed))


def test_half_precision_logits_are_calibrated_in_float32():
    query_logits, text_logits, *rest = random_batch(0)
    assert calibrate(query_logits.bfloat16(), text_logits.bfloat16(), *rest).text_targets.dtype == torch.float32


def test_rss_is_between_each_head_and_its_correction():
    queries, texts = torch.tensor([[0.8, 0.2]]), torch.tensor([[0.1, 0.4, 0.5]])
    result = calibrate(queries.log(), texts.log(), torch.tensor([0]), texts, torch.tensor([0, 0, 1]))
    assert result.query_rss.item() == pytest.approx(0.3**2 + 0.3**2)
    assert result.text_rss.item() == pytest.approx(0.3**2 + 0 + 0.3**2)


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match="paper, released"):
        calibrate(*random_batch(0), rule="caffe")


def test_the_bounded_store_fits_512_bytes_at_the_papers_vocabulary():
    store = build_store("bounded", 100, 65_766, primary_bytes=136)
    assert sum(tensor.nbytes for tensor in store.state_dict().values()) / 100 + 136 <= 512
    with pytest.raises(InputError, match="81 GB"):
        build_store("exact", 2_958_092, 6_819, primary_bytes=136)


def test_the_bounded_store_keeps_the_peaks_and_spreads_the_rest():
    store, clip = BoundedStore(1, 6, bytes_per_clip=16), torch.tensor([0])
    store.write(clip, torch.tensor([[0.05, 0.5, 0.0, 0.25, 0.15, 0.05]]))
    assert_close(store.read(clip).targets, torch.tensor([[0.0625, 0.5, 0.0625, 0.25, 0.0625, 0.0625]]))
