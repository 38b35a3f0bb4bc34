"""Uses a running server over HTTP, as a browser with no script would."""

import httpx2

from tests.servers.stores import eventually

PASSWORD = "correct horse battery"


class Visitor(httpx2.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=60)

    def submit(self, path, **fields):
        self.get(path).raise_for_status()
        page = self.post(path, data=fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})
        assert page.history, page.text
        return page.raise_for_status()

    def claim(self, welcome_url):
        return self.submit(welcome_url, username="ada", password1=PASSWORD, password2=PASSWORD)

    def ask(self, question):
        """The path of the run's page."""
        return self.submit("/", question=question).url.path

    def wait_for(self, path, text):
        eventually(lambda: text in self.get(path).text)
