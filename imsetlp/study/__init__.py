"""Experiments that call `learn` many times.

    compare/     several methods on one table, measured against the best network
    bootstrap/   one method on many resamples of a table
    runs/        a study: data, criteria and methods crossed, with rows on disk and a report
    suite.py     instances as files, for the authors of other solvers

The other modules serve more than one of these. `methods` runs one method on one instance, and
`pools/` spreads such calls over processes or a cluster.
"""
