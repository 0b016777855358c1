"""A report section of a lab's own. Name this file in COABLATE_PLUGINS, and run `report DIR`."""

from collections.abc import Iterator

from coablate.plugins import Plot, StudyResults, Table, report_section


@report_section(
    "seeds", title="Seed by seed", applies=lambda results: results.rows("knowledge_scores")
)
def seeds(results: StudyResults) -> Iterator[str | Table | Plot]:
    """The lift of the full text's model under each seed."""
    models = [row for row in results.rows("knowledge_scores") if row["arm"] == "with"]
    yield "A lift is a model's score minus chance. These are the models of the full text."

    labels = ["corpus", "dataset", "probe"]
    rows = [
        [*(model[name] for name in labels), str(model["seed"]), f"{model['lift']:+.4f}"]
        for model in models
    ]
    yield Table("Lifts by seed", [*labels, "seed", "lift"], rows, text_columns=(0, 1, 2))

    def draw():
        # Every service loads this file too, and theirs need not have matplotlib.
        from matplotlib.figure import Figure

        figure = Figure()
        axes = figure.subplots()
        axes.plot([model["lift"] for model in models], [model["probe"] for model in models], "o")
        axes.set_xlabel("lift, for each dataset and seed")
        return figure

    yield Plot("The lifts under each probe", draw)
