"""Writes the made-up data that the manual reads, into the current folder."""

import csv
import gzip
import mailbox
import random
from datetime import date, timedelta
from email.message import EmailMessage
from pathlib import Path

NOTES = {
    True: ["steady job and some savings put by", "paid the last loan back on time"],
    False: ["asked twice to put off a payment", "between jobs, and calls go unanswered"],
}
WORDS = {
    "spam": ["win", "cheap", "prize", "offer", "free", "click", "today", "your"],
    "ham": ["meeting", "notes", "lunch", "report", "agenda", "thanks", "today", "your"],
}
QUEUES = {
    "billing": ["refund", "invoice", "charged", "twice", "card", "payment"],
    "delivery": ["parcel", "late", "courier", "tracking", "arrived", "address"],
    "login": ["password", "reset", "locked", "account", "code", "sign"],
}


def loan(number):
    is_good = random.random() < 0.65
    return {
        "customer": f"C{number:04}",
        "opened": date(2024, 1, 1) + timedelta(int(365 * random.random())),
        "income": f"${30_000 + 40_000 * random.random() + 15_000 * is_good:,.0f}",
        "debts": int(random.random() * (3 if is_good else 6)),
        "home": "own" if random.random() < 0.3 + 0.3 * is_good else "rent",
        "note": NOTES[is_good ^ (random.random() < 0.25)][random.random() < 0.5],
        "repaid": "yes" if is_good else "no",
    }


def write(name, rows, columns):
    with open(name, "w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def message(label):
    made = EmailMessage()
    made["From"] = f"user{random.randrange(20)}@example.com"
    made["Subject"] = " ".join(random.choices(WORDS[label], k=2))
    words = WORDS[label] * 3 + WORDS["spam"] + WORDS["ham"]
    made.set_content(" ".join(random.choices(words, k=8)), cte="base64")
    return made


def write_mail(name, labels):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).unlink(missing_ok=True)
    box = mailbox.mbox(name)
    for label in labels:
        box.add(message(label))
    box.close()


def mutated(gene, rate):
    return "".join(random.choice("ACGT") if random.random() < rate else base for base in gene)


def write_genes():
    """Two families of three genera. The reads are of a known genus, a new one, and nothing."""
    root, references, lineages = mutated("A" * 600, 1), [], []
    for family in ("Alphaceae", "Betaceae"):
        ancestor = mutated(root, 0.2)
        for genus in ("Primus", "Secundus", "Tertius"):
            gene = mutated(ancestor, 0.05)
            references += [mutated(gene, 0.02) for _ in range(8)]
            lineages += [f"Bacteria;{family};{genus}"] * 8
    fasta = (f">ref{at}\n{gene}\n" for at, gene in enumerate(references))
    Path("reference.fasta").write_text("".join(fasta))
    taxonomy = (f"ref{at}\t{lineage}\n" for at, lineage in enumerate(lineages))
    Path("taxonomy.tsv").write_text("".join(["Feature ID\tTaxon\n", *taxonomy]))
    reads = [gene[100:350] for gene in (references[0], ancestor, mutated(root, 1))]
    with gzip.open("reads.fastq.gz", "wt") as fastq:
        fastq.writelines(f"@read{at}\n{read}\n+\n{'I' * 250}\n" for at, read in enumerate(reads, 1))


def write_tickets():
    """In fastText's format. The last one is in the wrong queue."""
    chance, lines = random.Random(0), []
    any_words = [word for words in QUEUES.values() for word in words]
    for queue in list(QUEUES) * 200:
        words = QUEUES[queue] * 8 + ["my", "the", "please", "help"] * 4 + any_words
        lines.append(f"__label__{queue} {' '.join(chance.choices(words, k=5))}\n")
    lines.append("__label__login my refund is late\n")
    Path("tickets.txt").write_text("".join(lines))
    Path("wrong.txt").write_text(lines[-1])
    Path("incoming.txt").write_text("I was charged twice\nReset my password\nAre you hiring?\n")


random.seed(0)
loans = [loan(number) for number in range(603)]
names = list(loans[0])
write("loans.csv", loans[:600], names)
write("first.csv", loans[:300], names)
write("second.csv", loans[300:600], names)
write("new.csv", loans[600:], names[:-1])
write_mail("mail/spam.mbox", ["spam"] * 200)
write_mail("mail/ham.mbox", ["ham"] * 400)
write_mail("reported/spam.mbox", ["spam"] * 5)
write_mail("inbox.mbox", ["ham", "spam", "ham"])
Path("message.eml").write_bytes(bytes(message("spam")))
write_genes()
write_tickets()
