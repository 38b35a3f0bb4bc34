"""Says in a sentence what pydantic found wrong with the named values that a person gave."""

from pydantic import ValidationError


def problems(error: ValidationError, noun: str) -> str:
    """`noun` is what one of the values is called: a parameter, a setting."""
    reasons = {"missing": " is required", "extra_forbidden": f" is not a {noun}"}
    said = []
    for problem in error.errors():
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        reason = reasons.get(problem["type"], f": {message}")
        said.append(f"{problem['loc'][0]}{reason}" if problem["loc"] else message)
    return "; ".join(said)
