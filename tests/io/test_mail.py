import gzip
import io
import mailbox
from email.message import EmailMessage
from pathlib import Path

import pytest

from fastnb import read_table

HEAD = b"From: a@b.example\nSubject: Hi\nMIME-Version: 1.0\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def message(body="some words", subject="Hi", sender="a@b.example", **how):
    made = EmailMessage()
    made["Subject"], made["From"], made["X-Spam-Flag"] = subject, sender, "YES"
    made.set_content(body, **how)
    return made


def write(path, contents):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(bytes(contents))
    return path


def mbox(*bodies):
    box = mailbox.mbox("box")
    for body in bodies:
        box.add(message(body))
    box.close()
    contents = Path("box").read_bytes()
    Path("box").unlink()
    return contents


def rows(source, *names):
    return [tuple(row[name] for name in names) for row in read_table(source).to_pylist()]


def text_of(contents):
    [(text,)] = rows(write("one.eml", contents), "text")
    return text


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize(
    ("charset", "words"), [("utf-8", "café 你好"), ("koi8-r", "привет мир"), ("latin-1", "Grüße")]
)
def test_a_message_is_its_decoded_subject_sender_and_body(cte, charset, words):
    subject = words.replace(" ", "-") * 20  # folded over several lines
    made = message(words, subject, "Zoë <z@b.example>", cte=cte, charset=charset)
    assert text_of(made) == subject + f"\nZoë <z@b.example>\n{words}"


def test_alternatives_count_once_without_markup_or_attachments():
    made = message("plain twin", "***SPAM*** Hi")
    page = "<style>p {color: red}</style><p>V<b>ia</b>gra<br>now<![x]><script>a<b</script>R&amp;D"
    made.add_alternative(page, subtype="html")
    made.add_attachment("attached words", filename="a.txt")
    made.add_attachment(b"bytes", "image", "png", disposition="inline")
    assert text_of(made) == "Hi\na@b.example\nViagra now R&D"


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Type: text/plain; charset=nonsense\n\ncaf\xc3\xa9",
        b"Content-Type: text/plain; charset=us-ascii\n\ncaf\xe9",
        b"Content-Type: text/plain; charset*=a; charset*0=b\n\ncaf\xe9",
        b"Content-Type: multipart/mixed; boundary=lost\n\ncaf\xe9",
        b"Content-Transfer-Encoding: BASE64 \n\nY2Fmw6k",
        b"stray line\nX-Spam-Flag: YES\n\ncaf\xe9",
        b"Content-Type: message/rfc822\n\n" * 2000 + b"\ncaf\xe9",
        b"Content-Type: text/html\n\ncaf&eacute;" + b"<a " * 50_000,
    ],
    ids=range(8),
)
def test_a_malformed_message_keeps_its_words(rest):
    text = text_of(HEAD + rest)
    assert text.startswith("Hi\n")
    assert text.endswith("café")
    assert "YES" not in text


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        (b"caf\xc3\xa9", "café"),
        (b"caf\xe9 =?utf-8?q?cr=C3=A8me?=", "café crème"),
        (b"=?nonsense?q?caf=E9?=", "café"),
        (b"=?utf-8?b?A?=", "=?utf-8?b?A?="),
        (b"=?utf-7?q?+2AA-?=", "+2AA-"),
    ],
)
def test_a_malformed_subject(written, subject):
    assert rows(write("one.eml", b"Subject: " + written + b"\n\nbody"), "subject") == [(subject,)]


def test_mboxes_are_labelled_by_their_name_or_subfolder():
    write("mail/spam.mbox.gz", gzip.compress(mbox("a", "From here\nNote: b")))
    write("mail/ham", mbox("c"))
    write("mail/ham.msf", b"// <mdb:mork>")
    write("mail/work/2024.mbox", mbox("d"))
    write("mail/empty.mbox", b"")
    found = [(text[15:], *rest) for text, *rest in rows("mail", "text", "label", "number")]
    spam = [("a", "spam", "1"), ("From here\nNote: b", "spam", "2")]
    assert found == [("c", "ham", "1"), *spam, ("d", "work", "1")]
    assert rows("mail/spam.mbox.gz", "label") == [("spam",)] * 2
    assert rows(io.BytesIO(mbox("a", "b")), "label") == [(None,)] * 2


def test_a_line_that_starts_with_from_splits_no_message():
    body = b"\nHello\n\nFrom now on\nNote: this\n"
    assert len(rows(io.BytesIO(b"From a Mon Jan  1 10:00:00 2024\n" + HEAD + body), "text")) == 1


def test_a_maildir_is_its_delivered_messages():
    for name in "spam/cur/1", "spam/new/2", "spam/tmp/3", "subscriptions/cur/4":
        write(f"mail/{name}", message())
    for name in "dovecot-uidlist", "maildirfolder", "subscriptions", "courierimapkeywords/list":
        write(f"mail/spam/{name}", b"3 V1 \xff")
    assert rows("mail", "label") == [("spam",), ("spam",), ("subscriptions",)]
    write("mail/spam/.Junk/cur/5", message())
    assert rows("mail/spam", "label") == [("spam",), ("spam",), ("Junk",)]


def test_messages_are_known_without_a_telling_name():
    write("mail/spam/0001.a3f", message(cte="base64"))
    write("mail/spam/cmds", b"mv 1 2")
    write("mail/ham/0002.b4e", mbox("some words"))
    assert rows("mail", "text") == [("Hi\na@b.example\nsome words",)] * 2


@pytest.mark.parametrize(
    "text",
    [
        "From: a@b.example\nSubject: Re: bikes\nOrganization: Somewhere\nLines: 1\n\nwords\n",
        "Newsgroups: rec\nFrom: a\nSubject: b\nDate: c\nMessage-ID: d\nKeywords: e\n\nwords\n",
        "From: Paris\nTo: Rome\nDate: Monday\nPrice: 30\n",
        "Subject: cheap pills\nbuy now\n",
        "From here\nNote: it is far\n",
    ],
)
def test_text_that_starts_like_mail_stays_whole(text):
    for name in "new/1", "old/subscriptions", "tmp/3":
        write(f"docs/{name}", text.encode())
    assert rows("docs", "text", "label") == [(text, "new"), (text, "old"), (text, "tmp")]
