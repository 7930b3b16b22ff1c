"""Writes the made-up customer exports that the churn tutorial reads, into the current folder."""

import csv
import math
import random
from datetime import date, timedelta

PLANS = {"monthly": 1.3, "one year": -0.6, "two year": -1.8}  # what each adds to the log odds
REGIONS = ["North", "South", "East", "West"]


def new_customer(number):
    return {
        "customer": f"C{number:05}",
        "joined": date(2024, 12, 31) - timedelta(random.randrange(1500)),
        "plan": random.choices(list(PLANS), [5, 3, 2])[0],
        "region": random.choice(REGIONS),
        "fee": random.uniform(20, 120),
        "autopay": random.random() < 0.5,
    }


def month_of(customer, month):
    """A row as a billing system writes it. The refund is only known once the customer has left."""
    calls, hours = int(random.expovariate(0.8)), random.lognormvariate(2.5, 0.8)
    log_odds = PLANS[customer["plan"]] + 0.8 * calls - 1.3 * math.log(hours) - 1.7
    log_odds += 0.03 * customer["fee"] * (not customer["autopay"])
    left = random.random() < 1 / (1 + math.exp(-log_odds))
    spelling = random.choices([str.title, str.upper, " {} ".format], [8, 1, 1])[0]
    return customer | {
        "joined": f"{customer['joined']:%d/%m/%Y}",
        "month": f"{date(2025, month, 1)}",
        "plan": spelling(customer["plan"]),
        "fee": f"${customer['fee']:,.2f}",
        "autopay": "yes" if customer["autopay"] else "no",
        "calls": calls,
        "hours": random.choice(["", "N/A"]) if random.random() < 0.05 else f"{hours:.1f}",
        "refund": f"${random.uniform(1, 60) * left:.2f}",
        "churned": "yes" if left else "no",
    }


def write(name, rows, without=()):
    with open(name, "w", newline="") as file:
        columns = [column for column in rows[0] if column not in without]
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


random.seed(0)
customers, months = [], []
for month in range(1, 9):
    customers += [new_customer(1000 * month + at) for at in range(900 - len(customers))]
    months.append([month_of(customer, month) for customer in customers])
    customers = [c for c, row in zip(customers, months[-1], strict=True) if row["churned"] == "no"]
history = [row for rows in months[:6] for row in rows]
for row in random.sample(history, 15):  # slips of the keyboard
    row["churned"] = "no" if row["churned"] == "yes" else "yes"
write("history.csv", history)
write("july.csv", months[6])
write("august.csv", months[7], without=("refund", "churned"))
