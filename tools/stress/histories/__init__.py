"""Random histories of a site and its doors, checked against a model of who may enter.

The operations, registries, bundles, reports, signed card codes and door folders are real. For speed, no card is drawn
and no photo is compared; `stand_ins` lists all that is replaced.
"""
