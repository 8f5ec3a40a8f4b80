import faiss
import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.preprocessing import normalize
from transformers import AutoModel, AutoTokenizer

from bcn_mm.apps.search import index
from bcn_mm.results.records import Record
from bcn_mm.retrieval.encoders import BagOfWords, BiGRU, FrozenBERT, MeanWord2Vec, NetVLAD, Sentences
from bcn_mm.retrieval.model import SentenceSet, build_model, hardest_negative_loss
from bcn_mm.retrieval.pairs import own_ranks
from bcn_mm.retrieval.words import Lexicon

LEXICON = Lexicon(["a", "dog", "runs"], ["dog", "cat", "a"], np.float32([[1, 2], [3, -1], [9, 9]]))
SENTENCES = Sentences(["A dog, a DOG and a cat runs", "zebra", ""])
ENCODERS = {"bow": {"type": "BagOfWords"}, "vlad": {"type": "NetVLAD", "clusters": 3}}


def test_bag_of_words_and_word2vec_drop_stop_words_and_unknown_ones():
    assert BagOfWords(LEXICON)(SENTENCES).tolist() == [[2, 1], [0, 0], [0, 0]]
    assert MeanWord2Vec(LEXICON)(SENTENCES).tolist() == [[2, 0.5], [0, 0], [0, 0]]


@torch.no_grad()
def test_netvlad_equals_its_definition():
    encoder, words = NetVLAD(LEXICON, clusters=3), normalize(LEXICON.vectors[:2])
    shares = softmax(words @ encoder.assignment.numpy().T, axis=1)
    sums = [sum(shares[n, k] * (word - encoder.centres[k].numpy()) for n, word in enumerate(words)) for k in range(3)]
    np.testing.assert_allclose(encoder(SENTENCES), [normalize(sums).ravel() / 3**0.5, [0] * 6, [0] * 6], atol=1e-6)


@torch.no_grad()
def test_rescaled_netvlad_has_the_same_direction_and_a_mean_square_of_one():
    plain, rescaled = NetVLAD(LEXICON, clusters=3), NetVLAD(LEXICON, clusters=3, rescale=True)
    rescaled.load_state_dict(plain.state_dict())
    encoded = rescaled(SENTENCES)[0]
    assert encoded.square().mean().item() == pytest.approx(1)
    torch.testing.assert_close(encoded / encoded.norm(), plain(SENTENCES)[0])


@torch.no_grad()
def test_the_gru_averages_over_the_true_length_and_starts_from_the_vectors():
    encoder = BiGRU(LEXICON, units=4)
    alone = encoder.gru(encoder.embedding(torch.tensor([[1, 3, 2]])))[0].mean(dim=1)
    torch.testing.assert_close(encoder(SENTENCES)[1], alone[0])
    assert encoder.embedding.weight[5].tolist() == [1, 2]


@torch.no_grad()
def test_bert_gives_the_second_to_last_layer_without_padding(text_model):
    tokens = AutoTokenizer.from_pretrained(text_model)("a kite", return_tensors="pt")
    expected = AutoModel.from_pretrained(text_model)(**tokens, output_hidden_states=True).hidden_states[-2].mean(dim=1)
    encoded = FrozenBERT(LEXICON, model=str(text_model))(Sentences(["a kite in the desert", "a kite"]))
    torch.testing.assert_close(encoded[1], expected[0])


def test_each_space_has_its_own_hardest_negative_and_the_same_video_is_none():
    one = [[0.9, 0.8, 0.95], [0.1, 0.5, 0.0], [0.0, 0.0, 0.9]]
    other = [[0.9, 0.0, 0.0], [0.0, 0.5, 0.6], [0.0, 0.0, 0.9]]
    videos = torch.tensor([7, 8, 7])
    loss = hardest_negative_loss(torch.tensor([one, other]), videos[:, None] == videos, 0.2)
    assert loss.item() == pytest.approx((0.2 + 0.8 - 0.9) + (0.2 + 0.6 - 0.5))
    assert hardest_negative_loss(torch.ones(1, 1, 1), torch.ones(1, 1, dtype=bool), 0.2) == 0


@torch.no_grad()
@pytest.mark.parametrize(("network", "inputs"), [("SEA", [2, 6]), ("W2VVPlusPlus", [8])])
def test_a_score_is_the_mean_of_the_spaces_cosines(network, inputs):
    model, videos = (
        build_model({"type": network, "encoders": ENCODERS, "space": 5}, LEXICON, 4).eval(),
        torch.rand(1, 4),
    )
    assert [layer[0].in_features for layer in model.text_layers] == inputs
    parts = torch.cat([encoder(SENTENCES) for encoder in model.encoders.values()], dim=1).split(inputs, dim=1)
    layers = zip(parts, model.text_layers, model.video_layers, strict=True)
    cosines = [torch.cosine_similarity(text[0](part).tanh(), video[0](videos).tanh()) for part, text, video in layers]
    scores = model.embed_texts(SentenceSet(model, SENTENCES.texts)) @ model.embed_videos(videos.numpy())[0]
    np.testing.assert_allclose(scores, torch.stack(cosines).mean(dim=0), atol=1e-6, equal_nan=False)


def test_ranks_and_their_metrics():
    scores, own = np.random.default_rng(0).integers(9, size=(50, 20)), np.arange(50) % 20
    expected = label_ranking_average_precision_score(np.eye(20)[own], scores)
    assert np.mean(1 / own_ranks(scores, own)) == pytest.approx(expected)
    record = Record(protocol={"name": "captions"}, results={"a": [1, 5], "b": [10, 20]})
    assert record.metrics == pytest.approx({"R@1": 25, "R@5": 50, "R@10": 75, "mAP": 33.75, "median rank": 7})


def test_streamed_search_equals_faiss(monkeypatch):
    monkeypatch.setattr(index, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(index, "SCORES_AT_ONCE", 1000)
    vectors, queries = (np.random.default_rng(n).normal(size=(n, 16)).astype(np.float32) for n in (333, 7))
    scores, rows = faiss.knn(queries, vectors, 20, faiss.METRIC_INNER_PRODUCT)
    found, values = zip(*index.top_matches(vectors, queries, 20), strict=True)
    np.testing.assert_array_equal(found, rows)
    np.testing.assert_allclose(values, scores, atol=1e-5)


def test_a_bag_of_words_alone_gives_the_values_and_gradients_of_the_full_product():
    encoder, layer = BagOfWords(LEXICON), torch.nn.Linear(2, 3)
    sparse, full = encoder.through(layer, SENTENCES), layer(torch.tensor([[2.0, 1], [0, 0], [0, 0]]))
    torch.testing.assert_close(sparse, full)
    torch.testing.assert_close(*(torch.autograd.grad(one.square().sum(), layer.weight) for one in (sparse, full)))
