"""The trainer: teaches the model which documents, and which of their phrases, go with a place in the seed."""

from taxoloom.agents.topicexpan.inputs import FEWEST_DOCUMENTS
from taxoloom.agents.topicexpan.material import Material
from taxoloom.errors import UserError
from taxoloom.vectors.embedder import Labels
from taxoloom.vectors.topicexpan.triples import hold_out, make_triples


def train_model(material: Material) -> None:
    from taxoloom.vectors.topicexpan.training import plan, tested, torch_for, train

    run, settings = material.run, material.run.config.topicexpan
    triples, held_out = hold_out(triples_of(material))
    schedule, network = plan(settings, len(triples)), material.network
    run.progress.tell(f"Training on {len(triples):,} triples, for at most {schedule.steps:,} steps.")
    topics, rows, phrases = held_out.T
    with torch_for(settings):
        steps = train(network, triples, held_out, schedule, material.weights_file, run.progress)
        accuracy = float((network.generate(topics, rows) == phrases).mean())
        perplexity = tested(network, held_out, schedule.batch_size).perplexity
    run.note(
        "trainer",
        {**settings.model_dump(), "triples": len(triples), "held_out": len(held_out)},
        {"steps": steps, "phrase_accuracy": round(accuracy, 4), "perplexity": round(perplexity, 4)},
    )
    run.progress.tell(f"On held-out triples, {accuracy:.0%} of phrases come out right, at perplexity {perplexity:.2f}.")


def triples_of(material: Material) -> Labels:
    inventory, names = material.inventory, material.run.embedder.embed(material.names)
    triples = make_triples(material.topics, material.vectors[material.read], names, inventory, material.meanings)
    if (usable := len(set(triples[:, 1].tolist()))) < FEWEST_DOCUMENTS:
        column = material.run.config.topicexpan.phrases
        advice = f"The column {column!r} must list words of the text." if column else "Label more of them."
        raise UserError(
            f"Too few documents to train on: {usable} have both a label and a phrase, "
            f"and topicexpan needs {FEWEST_DOCUMENTS}. {advice}"
        )
    return triples
