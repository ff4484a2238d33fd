from evaluation.gold import judged_share, leave_out_uniques


def test_the_judged_share_is_of_the_words_proposed_up_to_k():
    ranked = [["a", "new", "later"], ["b"], None]
    assert judged_share(ranked, [{"a"}, {"b", "c"}, {"d"}], 2).value == 2 / 3


def test_an_empty_run_has_no_judged_share():
    assert judged_share([[]], [{"a"}], 10).reason == "the run proposed no keywords"


def test_a_system_loses_only_the_words_that_no_other_brought():
    pooled = {"x": [{"both", "x only", "unticked"}], "y": [{"both", "y only"}]}
    assert leave_out_uniques([{"both", "x only", "y only"}], pooled) == {
        "x": [{"both", "y only"}],
        "y": [{"both", "x only"}],
    }
