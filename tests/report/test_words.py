import math

import pytest

from imsetlp.report.words import interval


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        ((1e6 + 0.5, 1e6 + 0.25, 1e6 + 0.76), ("1000000.50", "1000000.25", "1000000.76")),
        ((52345.6, 48123.4, 56567.8), ("52300", "48100", "56600")),
        ((-0.0001, -0.52, 0.52), ("0.0", "-0.5", "0.5")),
        ((0.0031, 0.0002, 0.4), ("0.0031", "0.0002", "0.4000")),
        ((3.14e12, 3.01e12, 3.27e12), ("3.14e+12", "3.01e+12", "3.27e+12")),
        ((math.inf, 0.25, 9000), ("inf", "0.25", "9000")),
        ((1.0, 1.0, 1.0), ("1", "1", "1")),
    ],
)
def test_an_interval_has_the_digits_that_its_width_supports(numbers, texts):
    assert interval(*numbers) == texts
