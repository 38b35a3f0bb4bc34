"""One page of a long list. A page can hold several lists, each with its own key in the address."""

import re
from dataclasses import dataclass

from django.http import Http404, HttpRequest

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    count: int
    offset: int
    last: int
    previous: str | None
    next: str | None

    @property
    def first(self) -> int:
        return self.offset + 1

    @property
    def size(self) -> int:
        return self.last - self.offset


def page_of(request: HttpRequest, key: str, count: int, size: int = PAGE_SIZE) -> Page:
    asked = request.GET.get(key, "1")
    if not re.fullmatch("[1-9][0-9]{0,11}", asked) or (int(asked) - 1) * size >= max(count, 1):
        raise Http404
    number = int(asked)

    def address(of: int) -> str:
        query = request.GET.copy()
        query[key] = str(of)
        return f"{request.path}?{query.urlencode()}"

    return Page(
        count,
        offset=(number - 1) * size,
        last=min(number * size, count),
        previous=address(number - 1) if number > 1 else None,
        next=address(number + 1) if number * size < count else None,
    )
