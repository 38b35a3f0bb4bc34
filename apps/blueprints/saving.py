"""The pages that save an answer as a blueprint, rename one and delete one."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from agent.context.quoting import counted
from agent.contract import OWN_SQL
from agent.errors import Refused
from agent.saved.anchors import likeliest
from agent.saved.draft import Dated, Draft
from agent.saved.original import Original
from agent.saved.proof import prove
from agent.saved.record import Method
from agent.saved.showing import words_for
from agent.saved.spelling import dates_in
from apps.accounts.access import MemberRequest
from apps.blueprints import services
from apps.runs.access import run_or_404
from apps.runs.follow_ups import from_a_report
from apps.runs.models import Run
from apps.runs.repeats import with_history

FIXED = "fixed"
_LEADING = "(?:,? (?:in|for|on|at|as (?:of|at)|during|from|since|against|and))?"


class WordsForm(forms.Form):
    title = forms.CharField(max_length=80, error_messages={"required": "Give it a title."})
    about = forms.CharField(
        max_length=300,
        required=False,
        label="What it answers",
        help_text="A typed question searches this too.",
    )

    def vet(self, method: Method) -> None:
        """They head every answer, so they may name no date that the answer may not be for."""
        for name in ("title", "about"):
            text = self.cleaned_data.get(name, "")
            named = [one[0] for one in dates_in(text) if one[0] != "may"]
            moving = [one for one in named if not any(one.lower() in fixed.lower() for fixed in method.fixed)]
            if moving and (method.anchor or method.clock):
                self.add_error(name, f"Leave out “{moving[0]}”, which will not be true of another period.")


@dataclass(frozen=True)
class Choice:
    dated: Dated
    field: forms.BoundField


class SaveForm(WordsForm):
    def __init__(self, draft: Draft, data: QueryDict | None, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.draft, self.choices = draft, []
        of_a_day = bool(draft.anchor and draft.anchor.days == 1)
        for at, dated in enumerate(draft.dates):
            readings = [(str(n), f"Is {words_for(mark, of_a_day)}") for n, mark in enumerate(dated.readings)]
            self.fields[f"date-{at}"] = forms.ChoiceField(
                choices=[*readings, (FIXED, "Stays as it is")], initial="0" if dated.proposed else FIXED
            )
            self.choices.append(Choice(dated, self[f"date-{at}"]))

    def clean(self) -> None:
        if any(choice.field.name not in self.cleaned_data for choice in self.choices):
            return
        picked = [(choice.dated, self.cleaned_data[choice.field.name]) for choice in self.choices]
        self.method = self.draft.method([None if n == FIXED else one.readings[int(n)] for one, n in picked])
        self.vet(self.method)


@require_http_methods(["GET", "HEAD", "POST"])
def save(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run = run_or_404(request.member, run_id)
    page: dict[str, object] = {"section": "blueprints", "run": run}
    try:
        original = _original(run)
        typed = request.POST["period"].strip() if "period" in request.POST else likeliest(original)
        page["period"] = typed
        try:
            draft = Draft(original, original.reader.period(typed) if typed else None)
        except Refused as refusal:
            draft, page["period_error"] = Draft(original, None), str(refusal)
        # The choices belong to the period that they were drawn for.
        confirmed = "save" in request.POST and request.POST.get("drawn_for") == str(draft.anchor)
        words = {key: request.POST[key] for key in ("title", "about") if key in request.POST}
        form = SaveForm(draft, request.POST if confirmed else None, words or {"title": _title(run, original)})
    except Refused as refusal:
        return render(request, "blueprints/save.html", page | {"problem": str(refusal)})
    if "period_error" not in page and form.is_valid():
        try:
            same = prove(form.method, original)
            version = services.save(
                request.member, run, form.cleaned_data["title"], form.cleaned_data["about"], form.method
            )
            messages.success(
                request, f"Saved. On the original records it gave the same {counted(same, 'figure')}."
            )
            return redirect("blueprint", version.name)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    page |= {
        "form": form,
        "draft": draft,
        "original": original,
        "redrawn": "save" in request.POST and not confirmed,
    }
    return render(request, "blueprints/save.html", page)


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: MemberRequest, saved_id: int) -> HttpResponse:
    workspace = request.member.workspace
    name = get_object_or_404(workspace.blueprint_versions, id=saved_id).name
    last = get_object_or_404(services.standing(workspace), name=name, deleted=False)
    form = WordsForm(request.POST or None, initial={"title": last.title, "about": last.about})
    try:
        if "delete" in request.POST:
            services.delete(request.member, name)
            messages.success(request, f"Deleted “{last.title}”. The answers that it gave are kept.")
            return redirect("blueprints")
        if form.is_valid():
            form.vet(last.saved.method)
        if form.is_valid():
            services.rename(request.member, name, form.cleaned_data["title"], form.cleaned_data["about"])
            return redirect("blueprint", name)
    except Refused as refusal:
        form.add_error("title", str(refusal))
    versions = workspace.blueprint_versions.filter(name=name).select_related("author__user").reverse()
    page = {"section": "blueprints", "saved": last, "form": form, "versions": versions}
    return render(request, "blueprints/edit.html", page)


def _original(run: Run) -> Original:
    if run.status != Run.Status.ANSWERED:
        raise Refused("Only a run that has an answer can be saved.")
    if from_a_report(run):
        raise Refused("This answer rests on a report's section, which is run again by its report.")
    if run.blueprint not in ("", OWN_SQL):
        raise Refused("This answer came from a blueprint, which can be run for any period as it is.")
    return Original(with_history(run), own_sql=run.blueprint == OWN_SQL)


def _title(run: Run, original: Original) -> str:
    """The question, less its dates."""
    if original.own_sql:
        return ""
    title = " ".join(run.question.split())
    for text in [*original.reader.find(title), *(one[0] for one in dates_in(title))]:
        title = re.sub(rf"{_LEADING} ?\b{re.escape(text)}\b(?:'s)?", "", title)
    return title.strip()[:80]
