"""Why a dataset has no fit. Kernels give a code for each dataset, which is 0 for success."""

NOT_FINITE = 1
TOO_FEW_POINTS = 2
CONSTANT_X = 3
CONSTANT_Y = 4
COLLINEAR = 5
DEGREE_TOO_HIGH = 6
NOT_CONVERGED = 7
INFINITE_COEFFICIENT = 8
NO_EVENTS = 9
ONLY_EVENTS = 10
NOT_A_PROPORTION = 11
NEGATIVE_COUNT = 12
NO_EXPOSURE = 13
NOT_AN_INDICATOR = 14
CONSTANT_AT_RISK = 15

_REASONS = {
    0: "",
    NOT_FINITE: "The data hold a value that is missing, infinite or too large to square.",
    TOO_FEW_POINTS: "There are too few points: the fit needs at least {coefficients}.",
    CONSTANT_X: "x is constant, so there is no slope to fit.",
    CONSTANT_Y: "y is constant, so the correlation is undefined.",
    COLLINEAR: (
        "A predictor or basis function is constant or a combination of the others. Leave it out."
    ),
    DEGREE_TOO_HIGH: (
        "The data can't support degree {degree}: it needs {coefficients} distinct values of x."
    ),
    NOT_CONVERGED: "The fit did not converge.",
    INFINITE_COEFFICIENT: (
        "A coefficient is infinite: the predictors foretell some outcomes perfectly (separation)."
    ),
    NO_EVENTS: "There are no events.",
    ONLY_EVENTS: "Every point is an event.",
    NOT_A_PROPORTION: "y must be 0 or 1, or a proportion between them.",
    NEGATIVE_COUNT: "y is a count, so it can't be negative.",
    NO_EXPOSURE: "The exposure must be positive.",
    NOT_AN_INDICATOR: "event must be 1 for an event, and 0 for a censored time.",
    CONSTANT_AT_RISK: "x is constant among those at risk at an event, so there is no slope to fit.",
}


def reasons(coefficients: int) -> list[str]:
    """The message of each code, for a fit with this many coefficients."""
    numbers = {"coefficients": coefficients, "degree": coefficients - 1}
    return [_REASONS[code].format(**numbers) for code in range(len(_REASONS))]
