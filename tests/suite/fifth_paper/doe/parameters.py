from chemosense.studies.parameters import CommonParameters


class Parameters(CommonParameters):
    paper = "doe2010"
    panels = ("gdsc",)

    n_genes: int = 20
