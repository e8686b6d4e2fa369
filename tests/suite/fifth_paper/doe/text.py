from chemosense.studies import text as shared


def answer(a):
    return shared.answer(a, in_brief=lambda a: f"The held-out r is {a.estimates[0]:.2f}.")
