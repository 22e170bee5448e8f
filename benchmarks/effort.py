"""How much of a folder a user must answer before nearly all of it is labelled right."""

from collections.abc import Callable

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.method import REJECTED, UNLABELLED, Method
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Task
from fsosr.review.order import best_candidates, review_order

ANSWERS_AT_A_TIME = 10
_GOAL = 0.95

Assistant = Callable[[Ints], tuple[Ints, Ints]]
"""From the labels so far to each row's best class, and the unlabelled rows in the order to ask about them."""


def effort(task: Task, assistant: Assistant) -> float:
    """The share of the folder answered until 95% of it has the right best class. Answers name new classes."""
    labels, folder = task.labels.copy(), task.in_folder
    while True:
        best, questions = assistant(labels)
        answered = labels != UNLABELLED
        if (answered | (best == task.truth))[folder].mean() >= _GOAL:
            return float(answered[folder].mean())
        asked = questions[:ANSWERS_AT_A_TIME]
        labels[asked] = task.truth[asked]


def answered(task: Task, assistant: Assistant, answers: int) -> Task:
    """The task after that many answers, in which the user rejects the strangers."""
    labels = task.labels.copy()
    for _ in range(answers // ANSWERS_AT_A_TIME):
        asked = assistant(labels)[1][:ANSWERS_AT_A_TIME]
        labels[asked] = np.where(task.is_unknown[asked], REJECTED, task.truth[asked])
    return task._replace(labels=labels)


def reviewing(method: Method, weights: Arrays, embedded: Floats, scenes: Ints | None = None) -> Assistant:
    """The assistant that a session is: it learns from every answer and asks in review order."""
    directions = method.directions(embedded)

    def assistant(labels: Ints) -> tuple[Ints, Ints]:
        recogniser = Recogniser.learn(method, weights, embedded, labels, scenes)
        verdicts, open_ = recogniser.judge(embedded), labels == UNLABELLED
        first = best_candidates(verdicts, np.setdiff1d(recogniser.classes, labels).tolist(), open_)
        open_[first] = False
        rest = review_order(directions, verdicts, labels, open_, ANSWERS_AT_A_TIME)
        return verdicts.best, np.concatenate([first, rest])

    return assistant
