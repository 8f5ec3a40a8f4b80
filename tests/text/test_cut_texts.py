"""A text that is longer than a model reads is named, by every model that reads text."""

import numpy as np
import pytest
from support.tiny_models import write_text_model
from transformers import SiglipConfig, SiglipImageProcessorPil, SiglipModel

from bcn_mm.encoders import load_encoder
from bcn_mm.retrieval.bert import InnerLayerEncoder
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.model import build_model
from bcn_mm.retrieval.words import Lexicon
from bcn_mm.text.encoder import TitleEncoder


def titles(folder):
    write_text_model(folder, 8)
    return TitleEncoder(str(folder)).encode


def captions(folder):
    write_text_model(folder, 8)
    return InnerLayerEncoder(str(folder), 32).encode


def queries(folder):
    write_text_model(folder, 8)  # for its tokenizer
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    text = small | {"vocab_size": 16, "max_position_embeddings": 32, "bos_token_id": 2, "eos_token_id": 3}
    SiglipModel(SiglipConfig(text_config=text, vision_config=small | {"image_size": 32})).save_pretrained(folder)
    SiglipImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)
    return load_encoder(str(folder)).encode_sentences


@pytest.mark.parametrize("model", [titles, captions, queries])
def test_a_cut_is_said_exactly_where_the_end_stops_counting(model, tmp_path, capsys):
    """Each model has 32 places, of which two mark the start and the end."""
    encode = model(tmp_path)
    capsys.readouterr()
    ring, disc = (encode(["ball " * 29 + end]) for end in ("ring", "disc"))
    assert ((ring != disc).any(), capsys.readouterr().err) == (True, "")
    ring, disc = (encode(["ball " * 30 + end]) for end in ("ring", "disc"))
    assert (ring == disc).all()
    assert "first 32 tokens, so this text is cut, and loses its end: 'ring'" in capsys.readouterr().err
    encode(["ball", "ball " * 40, "bat " * 50])
    assert "2 of 3 texts are cut" in capsys.readouterr().err


def test_a_trained_model_names_the_words_of_a_query_that_it_lacks(tmp_path, capsys):
    lexicon = Lexicon(["red", "ball"], [], np.empty((0, 4), np.float32))
    network = {"type": "SEA", "encoders": {"words": {"type": "BagOfWords"}}, "space": 4}
    Trained(build_model(network, lexicon, 4), {}, {"settings": {"model": network}}).save(tmp_path / "sea.safetensors")
    encode = load_encoder(tmp_path / "sea.safetensors").encode_sentences
    known = encode(["the Red ball"])
    assert not capsys.readouterr().err
    assert (encode(["a red xylophone ball"]) == known).all()
    assert capsys.readouterr().err.endswith("lacks: xylophone\n")
