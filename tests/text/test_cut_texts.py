"""A text that is longer than a model reads is named, by every model that reads text."""

import pytest
from promises.tiny_models import write_text_model

from bcn_mm.retrieval.bert import InnerLayerEncoder
from bcn_mm.text.encoder import TitleEncoder


def titles(folder):
    write_text_model(folder, 8)
    return TitleEncoder(str(folder)).encode


def captions(folder):
    write_text_model(folder, 8)
    return InnerLayerEncoder(str(folder), 32).encode


@pytest.mark.parametrize("model", [titles, captions])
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
