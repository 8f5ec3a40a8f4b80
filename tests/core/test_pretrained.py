"""Text models are loaded whole, and the hub's refusals say what to do."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support.architectures import rewrite_weights, without

from bcn_mm.core.errors import InputError
from bcn_mm.core.revisions import pinned
from bcn_mm.encoders import load_encoder
from bcn_mm.models import CPDHead
from bcn_mm.retrieval.bert import InnerLayerEncoder
from bcn_mm.text.encoder import TitleEncoder

TITLES, COMMIT = ["a ball", "a ring in the snow"], "c0ffee" * 6 + "abcd"
USES = {
    "titles": lambda model: TitleEncoder(model).encode(TITLES),
    "sea": lambda model: InnerLayerEncoder(model, 8).encode(TITLES),
    "cpd": lambda model: next(CPDHead(text_model=model, in_channels=4, num_clips=4).text_model.parameters()).detach(),
}


@pytest.fixture
def model(text_model, tmp_path):
    return shutil.copytree(text_model, tmp_path / "model")


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_text_model_is_loaded_whole_or_refused(model, use):
    expected = use(str(model))
    rewrite_weights(model, without("pooler"))
    rewrite_weights(model, lambda weights: {f"module.{name}": one for name, one in weights.items()})
    np.testing.assert_array_equal(use(str(model)), expected)
    rewrite_weights(model, without("word_embeddings"))
    with pytest.raises(InputError, match=r"lacks weights.*: embeddings\.word_embeddings\.weight$"):
        use(str(model))


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_text_model_without_its_vocabulary_is_refused(model, use):
    for file in model.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="has no vocabulary"):
        use(str(model))


class Hub(BaseHTTPRequestHandler):
    """Answers as the hub does. The model `lab/open` is there, and any other name is the code of its error."""

    def do_HEAD(self):
        name = self.path.removeprefix("/api/models").split("/")[2]
        self.send_response({"open": 200, "RevisionNotFound": 404}.get(name, 401))
        headers = {"X-Repo-Commit": COMMIT, "ETag": '"1"'} if name == "open" else {"X-Error-Code": name}
        for header, value in (headers | {"Content-Length": "2"}).items():
            self.send_header(header, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        files = address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": files,
            "HF_HUB_CACHE": tmp_path,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(value))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # it remembers the address
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


@pytest.mark.parametrize("load", [load_encoder, TitleEncoder])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lab/GatedRepo", "it is gated; ask for access at https://huggingface.co/lab/GatedRepo, then run `hf auth"),
        ("lab/RepoNotFound", "no folder and no public model has that name; if it is private, run `hf auth login`"),
        ("lab/RevisionNotFound@v9", "it has no revision 'v9'"),
    ],
)
def test_the_hubs_refusal_says_what_to_do(hub, load, name, message):
    with pytest.raises(InputError, match=message):
        load(name)


def test_a_name_is_pinned_to_its_commit(hub, model):
    assert pinned("lab/open") == pinned("lab/open@v2") == f"lab/open@{COMMIT}"
    assert pinned(str(model)) == str(model)
