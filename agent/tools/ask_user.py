"""Puts a question to a person, or proposes a definition for them to confirm. The run waits for the reply."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from agent.answer import numerals
from agent.context.quoting import inert, tagged
from agent.definitions import Definition, vet
from agent.errors import Refused
from agent.events import Asked, Replied
from agent.tools.tool import Arguments, Report, Run, Tool

LONGEST_QUESTION = 1_000
LONGEST_OPTION = 120
MOST_OPTIONS = 6


class AskUser(Arguments):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    question: Annotated[str, StringConstraints(max_length=LONGEST_QUESTION)]
    options: list[str] = []
    name: str = Field("", description="With `meaning`, proposes a definition to confirm.")
    meaning: str = ""
    sql: str = Field("", description="Optional: a whole SELECT of the rows meant.")


def ask_user(arguments: AskUser, run: Run) -> Asked:
    if run.contract.brief:
        raise Refused("A subthread cannot ask a person. Say in your reply what needs asking.")
    if run.contract.unattended:
        raise Refused("A report started this run, so nobody can reply. Answer, and say what is to confirm.")
    if not arguments.question:
        raise Refused("The question is empty.")
    options = tuple(dict.fromkeys(filter(None, (" ".join(option.split()) for option in arguments.options))))
    if len(options) > MOST_OPTIONS or any(len(option) > LONGEST_OPTION for option in options):
        raise Refused(f"Offer at most {MOST_OPTIONS} options, each of at most {LONGEST_OPTION} characters.")
    return Asked(inert(arguments.question), tuple(map(inert, options)), _proposed(arguments, run))


def replied(asked: Asked, reply: Replied) -> Report:
    """The result of the call that asked."""
    told = [f"The person replied:\n{tagged('message', reply.text)}"] if reply.text else []
    if asked.proposed:
        outcome, summary = _outcome(asked.proposed, reply.saved)
        return Report("\n".join([*told, outcome]), summary)
    if reply.approved is not None:
        told.insert(0, f"The person said {'yes' if reply.approved else 'no'}.")
    if reply.approved is not False and numbers_in(asked.question) and not numbers_in(reply.text):
        told.append("A number that only you typed is not theirs, and cannot be used as an assumption.")
    return Report("\n".join(told), "Read the reply")


def numbers_in(text: str) -> list[str]:
    """Those that would count as a person's own, if a person said the text."""
    return [numeral.text for numeral in numerals.find(numerals.plain(text))]


def _proposed(arguments: AskUser, run: Run) -> Definition | None:
    parts = (arguments.name, arguments.meaning, arguments.sql)
    if not any(parts):
        return None
    if not (arguments.name and arguments.meaning):
        raise Refused("A definition needs a `name` and a `meaning`. Its `sql` is optional.")
    if arguments.options:
        raise Refused(
            "A person confirms a definition or declines it, so it takes no `options`. Word the question so "
            "that yes means to save it, or ask first and propose the definition afterwards."
        )
    if any(inert(part) != part for part in parts):
        raise Refused("A person must see all that they confirm. Leave out tags and invisible characters.")
    proposed = Definition(*parts)
    vet(proposed, run.engine)
    return proposed


def _outcome(proposed: Definition, saved: Definition | None) -> tuple[str, str]:
    if saved is None:
        return "The definition was not saved, so do not rely on it.", "The definition was not saved"
    summary = f"Saved the definition {saved.name}"
    use = f"Query it as definitions.{saved.name}, and name it" if saved.sql else "Name it"
    if (saved.text, saved.sql) == (proposed.text, proposed.sql):
        return f"The person confirmed {inert(saved.name)}, and it is saved. {use} in the answer.", summary
    edited = tagged("message", f"{saved.text}\n{saved.sql}".strip())
    changed = f"The person changed {inert(saved.name)} and saved it. Go by their version:"
    return f"{changed}\n{edited}\n{use} in the answer.", summary


TOOL = Tool(
    "ask_user",
    "Ask the person what the sources cannot settle, and wait. They may save a definition for later runs.",
    AskUser,
    ask_user,
)
