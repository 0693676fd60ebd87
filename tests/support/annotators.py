"""An annotator without a browser, who sends what the annotation page's script would."""

import html
import re

import httpx

CODEBOOK = """
question: feels
instructions: Julgue só o que está escrito.
categories:
  - name: Raiva
    definition: irritação, indignação ou fúria
    examples: ["Que absurdo!", "<b>Odeio</b> {{ isso }}"]
  - name: Alegria
    definition: contentamento ou diversão
  - name: Ironia
    definition: diz o contrário do que quer dizer
"""


class Annotator:
    def __init__(self, link):
        self.url, _, self.token = link.partition("#")
        self.client = httpx.Client(headers={"Authorization": f"Bearer {self.token}"}, timeout=60)
        self.send()

    def send(self, **fields):
        self.reply = self.client.post(self.url, data=fields)
        self.page = self.reply.text
        return self.reply.status_code

    def find(self, pattern):
        found = re.search(pattern, self.page, re.DOTALL)
        return found and html.unescape(found[1])

    @property
    def text(self):
        return self.find(r"<blockquote[^>]*>(.*?)</blockquote>")

    def form(self, *chosen, **more):
        hidden = {name: self.find(rf'name="{name}" value="(.*?)"') for name in ("key", "place")}
        return {"action": "respond", "chosen": list(chosen)} | hidden | more

    def answer(self, *chosen, **more):
        assert self.send(**self.form(*chosen, **more)) == 200, self.page

    def undo(self):
        assert self.send(action="undo", response=self.find(r'id="undo" value="(\d+)"')) == 200

    def label(self, choose, count=10**9):
        """Answer the next texts with `choose(text)`, and return the answers by text."""
        answers = {}
        while self.text is not None and len(answers) < count:
            answers[self.text] = chosen = choose(self.text)
            self.answer(*chosen)
        return answers
