"""The right answer to each task. It depends on each item alone, so that splitting a request changes nothing."""

ANSWERERS = {}
"""task -> function(world, asked), which gives the list for "answers", or a dict for a whole reply."""


def answerer(task):
    def register(answer):
        ANSWERERS[task] = answer
        return answer

    return register


def each_item(task):
    """Registers function(world, item, asked), which gives one item's fields without its id."""

    def register(answer):
        ANSWERERS[task] = lambda world, asked: [{"id": i["id"], **answer(world, i, asked)} for i in asked["items"]]
        return answer

    return register


@answerer("probe")
def _probe(world, asked):
    return {"ok": True}


@each_item("extractor")
def _extract(world, item, asked):
    text = item["text"]
    return {
        "events": [
            {"trigger": text[start:end], "passage": _around(text, start, end), "type": raw}
            for start, end, raw in world.events(text)
        ]
    }


def _around(text, start, end):
    """A trigger with two words, or three Chinese characters, on each side."""
    if not text[start].isascii():
        return text[max(0, start - 3) : end + 3]
    return " ".join(text[:start].split(" ")[-3:]) + text[start:end] + " ".join(text[end:].split(" ")[:3])


@each_item("classifier")
def _classify(world, item, asked):
    path = world.path(item["type"])
    return {"domain": next((domain["name"] for domain in asked["domains"] if domain["name"] in path), "none")}


def _groups(world, items, name_of):
    groups = {}
    for item in items:
        groups.setdefault(name_of(item["name"]), []).append(item["id"])
    return [
        {"name": name, "definition": world.definition(world.canonical(name)), "members": members}
        for name, members in groups.items()
    ]


@answerer("generator")
def _generate(world, asked):
    head = asked["within"].partition(": ")[0]

    def group_of(name):
        if asked["level"] == "leaves":
            group = world.leaves.get(name, name)
        else:
            above = world.path(name)[-2:-1]
            group = above[0] if above and above[0] != head else name
        return world.wording.get(group, group)

    return _groups(world, asked["items"], group_of)


@answerer("merger")
def _merge(world, asked):
    return _groups(world, asked["items"], world.canonical)


@each_item("judger")
def _judge(world, item, asked):
    a, b = item["a"]["name"], item["b"]["name"]
    if world.canonical(a) != world.canonical(b):
        return {"keep": "both"}
    return {"keep": "a" if a == world.canonical(a) else "b"}


@each_item("layer_expander")
def _expand(world, item, asked):
    head, layer = item["head"], {node["name"]: node["ref"] for node in item["layer"]}
    additions = []
    for name in world.children.get(head["name"], []):
        below = [ref for shown, ref in layer.items() if name in world.path(shown)[:-1]]
        if name not in layer and (name in world.unattested or len(below) > 1):
            new = {"name": name, "definition": world.definition(name), "parent": head["ref"], "children": below}
            additions.append(new)
    return {"add": additions[: asked["max_new_nodes"]], "move": []}


@each_item("conceptualizer")
def _conceptualize(world, item, asked):
    name = world.terms.get(item["term"]) if "term" in item else world.theme(item["topic"])
    return {"name": name or "", "definition": world.definition(name) if name else ""}


@each_item("positioner")
def _position(world, item, asked):
    if "now_in" in item:
        return {"verdict": "same", "node": item["now_in"], "definition": ""}
    refs = {name: ref for line in asked["nodes"] for ref, name in [line.rpartition(" < ")[0].split(" ", 1)]}
    # Only the top two levels are shown whichever other items share the request.
    above = [refs[name] for name in world.path(item["name"])[:-1][:2] if name in refs]
    return {"verdict": "under" if above else "reject", "node": above[-1] if above else "", "definition": ""}


@each_item("verifier")
def _verify(world, item, asked):
    def leaf_of(text):
        return world.leaves.get(text) or world.theme(text)

    texts = {int(number): text for number, (text, *_) in item["options"].items()}
    return {"options": [number for number, text in texts.items() if leaf_of(text) == item["name"]]}


@each_item("namer")
def _name(world, item, asked):
    return {"name": world.theme(item["text"]) or ""}


@each_item("arbiter")
def _arbitrate(world, item, asked):
    leaf = world.theme(item.get("trigger") or item["text"])
    names = {asked["nodes"][node].partition(": ")[0].split(" > ")[-1]: node for node in item["options"]}
    return {"node": names.get(leaf, "")}
