"""Run the benchmarks, or those named, and print a table. Details go to standard error."""

import sys

from benchmarks import areas, bands, calls, commands, growth, labels, monitoring, segments, serving
from benchmarks.timing import Row


def report():
    from benchmarks.report import measure

    measured = measure()
    yield Row("Report of 10M rows: size", 1, measured["megabytes"], True, " MB")
    yield Row("Report of 10M rows: time over `cutline evaluate`", 3, measured["time over evaluate"], True)
    yield Row("Report of 10M rows: answer to a control", 50, measured["control milliseconds"], True, " ms")


SUITES = {
    suite.__name__: suite
    for suite in (
        *(areas.large, areas.weighted, areas.medium, areas.small),
        *(calls.matrices, calls.others, calls.intervals, calls.choosing, calls.comparing, calls.classes),
        *(
            bands.bands,
            monitoring.monitoring,
            commands.formats,
            growth.growth,
            labels.labels,
            segments.segments,
            serving.serving,
            report,
        ),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"There is no suite {min(unknown)}. There are: {', '.join(SUITES)}")
    rows = [row for name in sys.argv[1:] or SUITES for row in SUITES[name]()]
    print("| Work | Target | Measured | Met |", "|---|---|---|---|", *rows, sep="\n")
    sys.exit(not all(row.met for row in rows))
