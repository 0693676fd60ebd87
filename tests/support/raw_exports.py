"""The same three invented posts, as each platform exports them."""

import csv
import io
import json

TEXTS = [
    "Que ódio & que medo 😡 do ônibus",
    "Duas linhas de alegria:\nviva o sábado",
    "Nada de novo por aqui",
]
POSTS = list(zip(range(1, 4), TEXTS, ["ana", "rui", "ana"], strict=True))
DAYS = ["2024-03-13", "2024-03-14", "2024-03-15"]


def iso(n):
    return f"{DAYS[n - 1]}T10:00:00.000Z"


def seconds(n):
    return 1710324000 + 86400 * (n - 1)


def escaped(text):
    return text.replace("&", "&amp;")


def twice_encoded(text):
    return text.encode().decode("latin-1")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(*rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def x_pages():
    posts = [
        {"id": str(n), "text": escaped(t), "author_id": a, "created_at": iso(n)}
        for n, t, a in POSTS
    ]
    posts[0] |= {
        "text": "RT @eva: Que ódio…",
        "referenced_tweets": [{"type": "retweeted", "id": "9"}],
    }
    posts[1] |= {"text": "Duas linhas…", "note_tweet": {"text": TEXTS[1]}}
    posts[2] |= {"referenced_tweets": [{"type": "quoted", "id": "8"}]}
    originals = [{"id": "9", "text": escaped(TEXTS[0])}, {"id": "8", "text": "Outra coisa"}]
    page = {"includes": {"tweets": originals}, "meta": {"result_count": 2}}
    return [page | {"data": posts[:2]}, page | {"data": posts[1:]}, {"meta": {"result_count": 0}}]


def x_flattened():
    return lines(
        *(
            {"id": str(n), "text": "RT @eva: …", "created_at": iso(n), "__twarc": {}}
            | {"author": {"id": a, "location": "Recife"}}
            | {"referenced_tweets": [{"type": "retweeted", "id": "9", "text": escaped(t)}]}
            for n, t, a in POSTS
        )
    )


def x_v1(n, text, author):
    original = {"text": "cut…", "extended_tweet": {"full_text": escaped(text)}}
    date = f"{['Wed', 'Thu', 'Fri'][n - 1]} Mar {12 + n} 10:00:00 +0000 2024"
    own = {"id": float(n), "id_str": str(n), "created_at": date, "user": {"id_str": author}}
    return own | {"full_text": "RT @eva: cut…", "retweeted_status": original}


def youtube_comment(n, text, author):
    shown = escaped(text).replace("\n", "<br>").replace("novo", "<b>novo</b>")
    about = {"publishedAt": iso(n), "authorChannelId": {"value": author}}
    return {"id": str(n), "snippet": {"textDisplay": shown} | about}


def youtube_threads():
    first, reply, last = (youtube_comment(*post) for post in POSTS)
    return [
        {"id": "1", "snippet": {"topLevelComment": first}, "replies": {"comments": [reply]}},
        {"id": "3", "snippet": {"topLevelComment": last}},
    ]


def bluesky(n, text, author):
    return {
        "uri": f"at://{n}",
        "author": {"did": author},
        "record": {"text": text, "createdAt": iso(n)},
    }


def jetstream(n, text, author, collection="app.bsky.feed.post"):
    commit = {"operation": "create", "collection": collection, "rkey": str(n)}
    commit["record"] = {"text": text, "createdAt": iso(n)}
    return {"did": author, "time_us": 1, "kind": "commit", "commit": commit}


def telegram(posts, chat=1):
    messages = [
        {"id": 0, "type": "service", "date": iso(1), "text": ""},
        {"id": 9, "type": "unsupported"},
    ]
    for n, text, author in posts:
        pieces = text if n == 3 else [text[:4], {"type": "bold", "text": text[4:9]}, text[9:]]
        messages.append(
            {"id": n, "type": "message", "date": iso(n), "from_id": author, "text": pieces}
        )
    return {"name": "Horta", "id": chat, "messages": messages}


def chat(start, system, media):
    written = [f"{start.format(12 + n)}{author}: {text}" for n, text, author in POSTS]
    noise = [start.format(13) + each for each in (system, *media)]
    return "\n".join([noise[0], written[0], *noise[1:], *written[1:]]) + "\n"


def survey(*headers, row):
    return [*headers, *(row(n, text, author) for n, text, author in POSTS)]


QUALTRICS = survey(
    ["StartDate", "Status", "ResponseId", "Q1", "Q2"],
    ["Start Date", "Response Type", "Response ID", "Linha?", "Como foi,\no seu dia?"],
    [
        json.dumps({"ImportId": name})
        for name in ("startDate", "status", "_recordId", "QID1", "QID2")
    ],
    ["2024-03-01 10:00:00", "Survey Preview", "R_0", "Norte", "Só um teste meu"],
    row=lambda n, text, _: [f"{DAYS[n - 1]} 10:00:00", "IP Address", f"R_{n}", "Norte", text],
)
FORM = survey(
    ["Carimbo de data/hora", "Nome de usuário", "Nome", "Concorda?", "Como foi o seu dia?"],
    row=lambda n, text, author: [
        f"2024/03/{12 + n} 4:05:09 PM GMT-3",
        author,
        f"Maria da Silva S{'a' * n}",
        "Nem sim nem não",
        text,
    ],
)
META = [
    {"sender_name": a, "timestamp_ms": 1000 * seconds(n), "content": twice_encoded(t)}
    for n, t, a in [*POSTS, (1, "Reagiu com 👍 à sua mensagem", "rui")]
]
EXPORTS = {
    "x/pages.jsonl": lines(*x_pages()),
    "x/pages.json": json.dumps(x_pages(), indent=1),
    "x/flat.jsonl": x_flattened(),
    "x-csv/a.csv": table(
        ["id", "referenced_tweets.retweeted.id", "author_id", "created_at", "text"],
        *([n, "", a, iso(n), t.replace("\n", "\\n")] for n, t, a in POSTS),
    ),
    "x-v1/a.jsonl": lines({"limit": {"track": 1}}, *(x_v1(*post) for post in POSTS)),
    "x-v1/tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": x_v1(*post)} for post in POSTS], indent=2),
    "reddit/comments.ndjson": lines(
        *(
            {"id": n, "body": escaped(t), "author": a, "created_utc": seconds(n)}
            for n, t, a in POSTS
        ),
        {"id": 4, "body": "[ Removed by Reddit ]", "author": "[deleted]", "created_utc": 1},
    ),
    "reddit/submissions.jsonl": lines(
        *(
            {"id": n, "title": t, "selftext": ["", "[removed]"][n % 2], "author": a}
            | {"created_utc": str(seconds(n))}
            for n, t, a in POSTS
        )
    ),
    "reddit/a.csv": table(
        ["id", "author", "body", "created_utc"],
        *([n, a, t, f"{seconds(n)}.0"] for n, t, a in POSTS),
    ),
    "youtube/threads.json": json.dumps({"items": youtube_threads()}, indent=1),
    "youtube/threads.jsonl": lines(*youtube_threads()),
    "youtube/comments.jsonl": lines({"items": [youtube_comment(*p) for p in POSTS]}, {"items": []}),
    "bluesky/search.json": json.dumps({"posts": [bluesky(*post) for post in POSTS]}),
    "bluesky/feed.json": json.dumps({"feed": [{"post": bluesky(*p)} for p in [*POSTS, POSTS[0]]]}),
    "bluesky/stream.jsonl": lines(
        {"did": "eva", "time_us": 1, "kind": "identity"},
        jetstream(1, "", "eva", "app.bsky.feed.like"),
        *(jetstream(*post) for post in POSTS),
    ),
    "telegram/result.json": json.dumps(telegram(POSTS), indent=1),
    "telegram-account/result.json": json.dumps(
        {"chats": {"list": [telegram(POSTS[:2]), telegram(POSTS[2:], chat=2)]}}
    ),
    "whatsapp/android-pt.txt": chat(
        "{}/03/2024 10:00 - ",
        'ana mudou o nome para "Plano: B"',
        ["rui: <Mídia oculta>", "rui: Mensagem apagada", "rui: IMG-1.jpg (arquivo anexado)"],
    ).replace("aqui", "aqui <Mensagem editada>"),
    "whatsapp/android-us.txt": chat("3/{}/24, 2:32\u202fPM - ", "ana left", ["rui: null"]).replace(
        "ana: Nada", "ana: <Media omitted>\nNada"
    ),
    "whatsapp/_chat.txt": chat(
        "\u200e[{}/03/2024, 10:00:00] ",
        "Horta: \u200eMessages and calls are end-to-end encrypted.",
        ["rui: \u200eimage omitted", "rui: a.pdf • 2 pages \u200edocument omitted"],
    ).replace("\n", "\r\n"),
    "meta-messages/message_1.json": json.dumps({"participants": [{"name": "a"}], "messages": META}),
    "meta-posts/comments.json": json.dumps(
        {
            "comments_v2": [
                {
                    "timestamp": seconds(n),
                    "data": [{"comment": {"comment": twice_encoded(t), "author": a}}],
                }
                for n, t, a in POSTS
            ]
        }
    ),
    "meta-posts/posts_1.json": json.dumps(
        [
            {"media": [{"creation_timestamp": seconds(n), "title": twice_encoded(t)}]}
            for n, t, _ in POSTS
        ]
    ),
    "qualtrics/a.csv": table(*QUALTRICS),
    "qualtrics/a.tsv": table(*QUALTRICS, delimiter="\t").encode("utf-16"),
    "qualtrics/two-rows.csv": table(*QUALTRICS[:2], *QUALTRICS[3:], delimiter=";"),
    "google-forms/a.csv": table(*FORM, quoting=csv.QUOTE_ALL),
    "mturk/a.csv": table(
        [
            "HITId",
            "WorkerId",
            "AssignmentStatus",
            "SubmitTime",
            "Answer.story",
            "Approve",
            "Reject",
        ],
        ["H0", "eva", "Rejected", "Fri Mar 01 10:00:00 PST 2024", "asdf asdf asdf"],
        *([f"H{n}", a, "Approved", f"Fri Mar {12 + n} 10:00:00 PDT 2024", t] for n, t, a in POSTS),
    ),
}


def written(folder, name):
    path, content = folder / name.partition("/")[2], EXPORTS[name]
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
