"""TopicExpan's network, on a tiny encoder with random weights."""

import numpy as np
import pytest
import torch
from torch.nn.functional import leaky_relu

from taxoloom.config.topicexpan import TopicExpan
from taxoloom.runs.progress import Progress
from taxoloom.vectors.topicexpan import training
from taxoloom.vectors.topicexpan.document_encoder import Pretrained
from taxoloom.vectors.topicexpan.inventory import NONE, extracted, listed
from taxoloom.vectors.topicexpan.network import Network, Reading
from taxoloom.vectors.topicexpan.topic_encoder import TopicEncoder

PARENTS = [-1, 0, 1, 1, 1, 0, 5]
WORDS = ["food", "music", "red", "big", "soup", "cake", "drum", "harp", "and"]


def plain_gcn(encoder, parents, names, target, signs):
    """The paper's equation, on the whole graph with the target's name masked."""
    down = torch.tensor([[float(parent == other) for other in range(len(parents))] for parent in parents])
    side = (down @ down.T).fill_diagonal_(0)
    edges = [torch.eye(len(parents)), down, down.T, side]
    means = [sign * each / each.sum(1, keepdim=True).clamp(min=1) for sign, each in zip(signs, edges, strict=True)]
    names = names.clone().index_fill_(0, torch.tensor(target), 0)
    hidden = leaky_relu(sum(mean @ names @ weights for mean, weights in zip(means, encoder.first, strict=True)))
    return leaky_relu(encoder.second(torch.cat([mean @ hidden for mean in means], dim=1)))[target]


@pytest.mark.parametrize(("hierarchy", "sideward"), [(True, True), (True, False), (False, True)])
def test_the_topic_encoder_is_the_papers_gcn_for_real_and_virtual_nodes(hierarchy, sideward):
    torch.manual_seed(0)
    names, count, signs = torch.randn(len(PARENTS), 8), len(PARENTS), (1, hierarchy, hierarchy, -sideward)
    encoder = TopicEncoder(PARENTS, names, hierarchy=hierarchy, sideward=sideward)
    wanted = [plain_gcn(encoder, PARENTS, names, node, signs) for node in range(count)]
    wanted += [plain_gcn(encoder, [*PARENTS, host], names[[*range(count), 0]], count, signs) for host in (0, 1, 5)]
    torch.testing.assert_close(encoder([*range(count), count, count + 1, count + 5]), torch.stack(wanted))


def test_phrases_stand_in_the_corpus_word_for_word():
    texts = ["Cancel my order", "flip a coin", "cancel order"]
    inventory = extracted(texts, "english")
    held = [{inventory.phrases[number].text for number in row if number != NONE} for row in inventory.held]
    assert "cancel order" in held[0] and "coin" in held[1] and "flip coin" not in held[1]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny")
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return Pretrained(str(folder), "cpu")


def trained(tiny, folder, **settings):
    """Each text has a phrase for either topic, so only the topic can tell the decoder which to write."""
    pairs = [(f"red {food}", f"big {thing}") for food in ("soup", "cake") for thing in ("drum", "harp")]
    texts = [" and ".join(pair) for pair in pairs]
    inventory = listed(texts, pairs, "english")
    triples = np.array([(topic, row, inventory.held[row, topic - 1]) for row in range(4) for topic in (1, 2)])
    reading = Reading([-1, 0, 0], ["and", "food", "music"], texts, [[1, 2]] * 4, inventory)
    settings = TopicExpan(**{"epochs": 60, "learning_rate": 0.003, **settings})
    with training.torch_for(settings):
        network = Network(reading, settings, tiny, folder, Progress())
        untrained = network.generate(triples[:, 0], triples[:, 1])
        many = np.tile(triples, (10, 1))
        schedule = training.plan(settings.model_copy(update={"batch_size": 8, "steps": 60}), len(many))
        training.train(network, many, triples, schedule, folder / "model", Progress())
    return network, untrained, network.generate(triples[:, 0], triples[:, 1]) == triples[:, 2]


def test_topic_attention_is_what_lets_the_topic_choose_the_phrase(tiny, tmp_path_factory):
    _, untrained, right = trained(tiny, tmp_path_factory.mktemp("with"))
    assert (untrained != NONE).all() and right.all()
    assert trained(tiny, tmp_path_factory.mktemp("without"), topic_attention=False)[2].mean() == 0.5


def test_the_papers_setting_tunes_the_encoder_and_drops_what_the_corpus_lacks(tiny, tmp_path):
    network, untrained, right = trained(tiny, tmp_path, fine_tune=True, decoding="free")
    assert (untrained == NONE).all() and right.mean() >= 0.5
    tuned, given = (model.embeddings.word_embeddings.weight for model in (network.documents.model, tiny.copy()))
    assert not torch.equal(tuned, given) and not list(tmp_path.glob("tokens-*"))
