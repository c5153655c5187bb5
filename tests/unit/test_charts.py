"""Tests the charts of the evaluation report."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from swiftfile.evaluate.charts import render_line_chart


@pytest.mark.parametrize("points", [[(1, 0)], [(1, 5), (2, 5)], [(x, x % 7) for x in range(9000)]])
def test_line_chart_escapes_labels_and_has_bounded_size(points):
    chart = render_line_chart({"<img src=x>": points, "empty": []}, "<b>", "&", x_markers=[1])
    page = LexborHTMLParser(chart)
    assert not page.css("script, img, b, [href], [src]")
    assert page.css_first(".legend li").text() == "<img src=x>"
    assert page.css("svg .color-0 :is(path, circle)")
    assert len(chart) < 50_000
