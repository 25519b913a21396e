"""Labelled people for teaching and research, in the conventions of `sklearn.datasets`.

Each function returns a `sklearn.utils.Bunch`:

data : DataFrame
    A row for each person, indexed by id: `front`, `side`, `height_cm`, `weight_kg`, `sex` and
    `person`. A photo is a path or a file's bytes, both of which `measure` and `read_photo` accept.
target : DataFrame
    The true measurements, as `<name>_cm`, with the same index.
frame : DataFrame
    `data` and `target`, joined.
feature_names, target_names : list of str
    The columns of `data` and of `target`.
DESCR : str
    The source, and the licence where it is not this package's.
"""

lazy from anthropometry.datasets.bodym import load_bodym
lazy from anthropometry.datasets.rendered import load_demo, make_people

__all__ = ["load_bodym", "load_demo", "make_people"]
