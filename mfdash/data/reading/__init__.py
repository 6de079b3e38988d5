"""The reader behind `mfdash.read`. Start at `pipeline.read_all`, which runs these steps:

    source --opening/--> Table --inferring/--> Schema --applying/--> Rows --side.py, filters.py--> Dataset

    opening/     Bytes become a Table of cells, which mean nothing yet. Start at files.py.
    inferring/   The layout, each column's role and the sense of its cells are judged, and the verdict is a Schema.
                 `like=` leaves nothing to judge. Start at infer.py.
    applying/    The Schema turns cells into events, and every other row is reported. Start at long.py. Baskets and
                 matrices first get a row for each event, in shapes.py, as soon as their layout is known.

All steps share table.py (the cells), numbers.py and cells.py (cells as numbers and times) and options.py (what the
caller said). They write what they did in a Report, and raise a Question where the evidence is thin.

    To change                                          go to
    a column's name, an event word, a status, a guest  vocabulary/, which holds all the words
    a maker's export                                   known.py, where each is one entry
    a file of products, and its stock                  catalogue.py
    the separator, or where the header is              opening/separators.py, opening/header.py
    whether lines or cells are lists of items          opening/lists.py, inferring/item_lists.py
    which column gets which role                       inferring/roles.py, with the evidence in contents.py
    ratings or counts, and "not rated"                 inferring/scales.py
    which rows are skipped, and what is a return       applying/long.py
    how dates are spelled                              ../times.py
"""
