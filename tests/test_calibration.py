"""How the bundled model's labels get their thresholds."""

from bundling.calibration import thresholds


def rows(score, right, wrong):
    return [(score, True)] * right + [(score, False)] * wrong


def test_a_label_takes_the_lowest_threshold_that_is_precise_enough():
    found = {"clean": rows(0.52, 9, 1), "noisy": rows(0.62, 1, 9) + rows(0.99, 9, 1)}
    assert thresholds(found) == {"clean": 0.5, "noisy": 0.65}


def test_a_label_below_the_aim_takes_its_most_precise_threshold():
    assert thresholds({"fair": rows(0.72, 7, 3) + rows(0.99, 8, 2)}) == {"fair": 0.75}


def test_a_label_that_is_often_wrong_is_left_out():
    assert thresholds({"poor": rows(0.99, 6, 4), "unseen": []}) == {}
