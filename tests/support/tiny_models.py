"""Stand-ins for hub models, with seeded random weights."""

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer, ConvNextImageProcessorPil, ResNetConfig, ResNetModel

# Few enough that a query's titles fall into clusters, which they do not when every word counts.
WORDS = ("believe", "sliding", "bouncing", "circling", "zooming", "ball", "bat", "crane", "disc", "ring", "triangle")


@torch.no_grad()
def write_text_model(folder, width):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        intermediate_size=width,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=32,
        layer_norm_eps=0.01,
    )
    model = _seeded(BertModel(config))
    model.embeddings.position_embeddings.weight.mul_(0.01)
    model.embeddings.token_type_embeddings.weight.zero_()
    model.embeddings.word_embeddings.weight[: -len(WORDS)] = 0
    model.save_pretrained(folder)


def write_image_model(folder, width):
    config = ResNetConfig(embedding_size=width // 4, hidden_sizes=[width], depths=[1])
    _seeded(ResNetModel(config)).save_pretrained(folder)
    ConvNextImageProcessorPil(size={"shortest_edge": 32}).save_pretrained(folder)


@torch.no_grad()
def _seeded(model):
    """Drawn here, since transformers' own initialisation may change between its versions."""
    rng = np.random.default_rng(0)
    for _, weights in sorted(model.named_parameters()):
        if weights.ndim > 1:
            drawn = rng.normal(scale=weights[0].numel() ** -0.5, size=weights.shape)
            weights.copy_(torch.from_numpy(drawn))
    return model
