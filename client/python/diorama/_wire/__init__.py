"""FlatBuffers, read and written by walking a description of the schemas.

The code that flatc generates for Python makes a call for each struct of a vector. Here a column is one NumPy copy.

    table                       a dict. Writing leaves out what is None, and reading fills in the defaults
    enum                        its value's name
    struct                      a flat sequence of numbers
    union                       (the table's name, the table)
    [scalar], [struct]          an array, with a row for each struct
"""
