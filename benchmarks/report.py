"""Prints results as Markdown tables, ready for the manual."""

import statistics


def table(title, header, rows):
    """Prints a table whose first column is text and whose others are figures."""
    lines = [list(map(str, line)) for line in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"## {title}\n")
    for name, *figures in lines:
        print("|", " | ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]), "|")
    print(flush=True)


def mean(figures):
    return statistics.geometric_mean(figures)
