"""A folder for each paper, and beside them what the papers share, under the same names.

`parameters` has the constants, `protocol` and `analysis` compute, `arithmetic` checks the printed figures,
`claims` picks the numbers to judge and pin, and `text` words them.
"""
