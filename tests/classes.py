"""A class of 30 with 10 questions, as Google Forms and Microsoft Forms export a quiz."""

import csv
import datetime

import openpyxl

FIRST = ["Ann", "Bo", "Chidi", "Dana", "Émile", "Farah", "Gus", "Hana", "Ivo", "Jun"]
PUPILS = [f"{first} {last}" for last in ("Lee", "O'Neil", "Okafor") for first in FIRST]
QUESTIONS = [
    # The question, its key, right working, and a slip or a wrong method.
    ("A pen costs 14 cents. What do 23 cost?", "322", "23 * 14 = 322", "23 * 14 = 312"),
    ("Work out 1/4 + 2/3.", "11/12", "1/4 + 2/3\n= 3/12 + 8/12\n= 11/12", "1/4 + 2/3 = 3/7"),
    ("Solve 3x - 2 = 19.", "7", "3x = 21\nx = 7", "3x - 2 = 19\n3x = 17\nx = 17/3"),
    ("Find 15% of 80.", "12", "0.15 * 80 = 12", "80 - 15 = 65"),
    ("A rectangle is 7 cm by 9 cm. Find its area.", "63", "7 * 9 = 63", "7 + 9 + 7 + 9 = 32"),
    ("Work out 3 + 4 × 2.", "11", "3 + 8 = 11", "3 + 4 × 2 = 14"),
    ("Share 45 sweets among 9 children.", "5", "45 / 9 = 5", "45 / 9 = 6"),
    ("Simplify $\\frac{18}{24}$.", "3/4", "$\\frac{18}{24} = \\frac{3}{4}$", "18/24 = 2/3"),
    ("Ada has 200 cards and gives 114 away. How many are left?", "86", "86", "200 - 114 = 96"),
    ("Find the mean of 4, 8 and 9.", "7", "4 + 8 + 9 = 21\n21 / 3 = 7", "21 / 2 = 10.5"),
]


def is_right(pupil, question):
    """None where the pupil wrote nothing."""
    if (pupil, question) == (4, 9):
        return None
    return pupil % 3 == 0 or (pupil * 5 + question * pupil + question) % 7 > 1


def cells(pupil):
    written = ({True: right, False: wrong, None: ""} for _, _, right, wrong in QUESTIONS)
    return [forms[is_right(pupil, at)] for at, forms in enumerate(written)]


def _replies():
    people = [(name, f"p{at}@school.example", cells(at)) for at, name in enumerate(PUPILS)]
    return [*people, ("ANSWER KEY", "teacher@school.example", [q[1] for q in QUESTIONS])]


def google_export(folder):
    asked = ["What is your name?", "Class", *(q[0] for q in QUESTIONS), "How did you find it?"]
    header = ["Timestamp", "Username", "Total score"]
    header += [title + part for title in asked for part in ("", " [Score]", " [Feedback]")]
    with (path := folder / "Week 3.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(header)
        for name, address, written in _replies():
            felt = "n/a" if name == "ANSWER KEY" else "OK"
            given = (part for c in [name, "7B", *written, felt] for part in (c, "-- / 1", ""))
            writer.writerow(["2025/03/04 9:15:02 AM GMT", address, "0.00 / 10", *given])
    return path


def microsoft_export(folder):
    book, when = openpyxl.Workbook(), datetime.datetime(2025, 3, 4, 9, 15)
    header = ["ID", "Start time", "Completion time", "Email", "Name", "Total points"]
    header += ["Quiz feedback", "Last modified time"]
    header += [part + q[0] for q in QUESTIONS for part in ("", "Points - ", "Feedback - ")]
    book.active.append(header)
    for number, (name, address, written) in enumerate(_replies(), 1):
        given = (part for cell in written for part in (cell or None, 0, None))
        book.active.append([number, when, when, address, name, 0, None, None, *given])
    book.save(path := folder / "Week 3.xlsx")
    return path
