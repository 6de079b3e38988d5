"""The reader behind `mfdash.read`. `pipeline.py` runs its three steps:

    opening/     a source becomes a Table of cells, which mean nothing yet
    inferring/   the Table's layout and columns are judged, and the verdict is a Schema. All guesses and questions
                 are here, and `like=` leaves none to make
    applying/    the Schema turns the cells into events, and accounts for every row

`vocabulary.py` holds all the words that the reader knows, and `known.py` the layouts.
"""
