import io
import mailbox
import sys
from email.message import EmailMessage
from pathlib import Path

import pytest

WORDS = {"spam": "cheap pills prize", "ham": "meeting agenda notes"}


def message(label, number):
    made = EmailMessage()
    made["From"], made["Subject"] = "a@b.example", f"Number {number}"
    made.set_content(WORDS[label], cte="base64")
    return made


@pytest.fixture(autouse=True)
def _mail(_in_an_empty_folder):
    Path("mail").mkdir()
    for label in WORDS:
        for box in mailbox.Maildir(f"mail/{label}"), mailbox.mbox(f"{label}.mbox"):
            for number in range(12):
                box.add(message(label, number))
            box.close()
        Path(f"mail/{label}/dovecot-uidlist").write_text("3 V1 N13\n")


@pytest.mark.parametrize("data", ["mail", "mail/spam mail/ham", "spam.mbox ham.mbox"])
def test_mail_is_learnt_and_scored(run, monkeypatch, data):
    assert "24 rows" in run(f"train {data} -o m").err
    assert "100.00%" in run(f"evaluate {data} --folds 3").out
    answers = run("predict m ham.mbox --id number --id subject").rows[1:]
    assert answers == [[str(at + 1), f"Number {at}", "ham"] for at in range(12)]
    Path("one.eml").write_bytes(bytes(message("spam", 0)))
    Path("lines.txt").write_text("cheap pills\nthe agenda\n")
    assert run("predict m one.eml lines.txt").column("prediction") == ["spam", "spam", "ham"]
    for raw in bytes(message("spam", 0)), b"From: a\nSubject: b\n\ncheap pills\n":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
        assert run("predict m -").column("prediction") == ["spam"]
