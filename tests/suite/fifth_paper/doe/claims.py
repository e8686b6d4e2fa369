from chemosense.claims.results import Result


def cross_validation(a):
    return [Result("doe.r", a.estimates[0], a.evidence)]
