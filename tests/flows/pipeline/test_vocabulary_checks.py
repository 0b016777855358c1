from coablate_flows.pipeline.stages.encode import check_concepts_get_vectors
from support.calls import encode, refusal


def test_the_exact_check_counts_the_main_part_alone(artifacts):
    corpus = encode(artifacts, ["a banana"] * 100)

    def check(min_count):
        check_concepts_get_vectors(artifacts, "c", corpus, {"d": ["banana"]}, min_count)

    check(60)
    assert "No concept" in refusal(check, 100)[1]
