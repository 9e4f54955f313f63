"""A monitor's report in a browser."""

from tests.monitoring.test_monitor import log, watched


def test_every_watched_metric_is_drawn_over_months(opened):
    tab = opened(watched(log(-0.8), by="g"))
    assert "recall >= 0.8 is broken since 2025-03-31" in tab.inner_text("h1")
    charts = tab.locator("svg[data-chart]").all()
    assert ["2025-04" in chart.text_content() for chart in charts] == [True] * 4
