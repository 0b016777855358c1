"""Writes suites in SyntaxGym's format."""


def suite_keys(items, *formulas, metric="sum"):
    """Each item is a dict of a sentence by condition, with `|` between its regions."""

    def regions(sentence):
        numbered = enumerate(sentence.split("|"), 1)
        return [{"region_number": number, "content": content} for number, content in numbered]

    return {
        "meta": {"name": "made up", "metric": metric},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [
            {
                "item_number": number,
                "conditions": [
                    {"condition_name": name, "regions": regions(sentence)}
                    for name, sentence in item.items()
                ],
            }
            for number, item in enumerate(items, 1)
        ],
    }
