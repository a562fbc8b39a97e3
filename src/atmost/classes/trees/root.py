"""The exact search at the root, where threads share the work and the clock is watched.

Jobs pass through a queue. They are planned and absorbed in one fixed order, and only evaluated in parallel. So the
search takes the same steps, and ends with the same tree, however many threads run and whichever is faster.
"""

import threading
from collections import deque

from atmost._support.notices import progress
from atmost.classes.base import Budget
from atmost.classes.compiled import StopFlag, run_stoppable
from atmost.classes.trees.exact import begin, evaluate, next_stage
from atmost.classes.trees.spans import absorb, plan
from atmost.classes.trees.state import Job, Memory, Worker

# A job that is planned early knows less. So the queue starts with one, and grows as the search turns out long.
_JOBS_PER_PLACE = 8
_LONGEST_QUEUE = 24


class RootSearch:
    """The search for the best tree that costs less than `cap`. It can be stopped, and run again from there."""

    def __init__(self, memory: Memory, depth: int, leaves: int, cap: int) -> None:
        self._memory, self._cap, self._depth = memory, cap, depth
        self.node = memory.root()
        self.node.known[:] = memory.chains.unavoidable
        self._workers = [(memory.worker(), memory.nodes(depth - 2))]
        begin(self._workers[0][0], self.node, depth, leaves, cap)
        self.finished = False
        self._turn = threading.Condition()
        self._queue: deque[Job] = deque()
        self._unclaimed: deque[Job] = deque()
        self._evaluated: set[Job] = set()
        self._spare = [self.node.job]
        self._absorbed = 0

    @property
    def lower(self) -> int:
        """A proved lower bound on the cost of every tree: the least of the best so far and the open spans' bounds."""
        node = self.node
        if self.finished:
            return min(node.lower, node.best)
        if node.stage < self._depth or not self._queue:
            return int(node.known.min())
        open_spans = [node.heap[: node.n_spans], *(job.spans[: job.n_spans] for job in self._queue)]
        return min(node.best, *(int(spans["bound"].min()) for spans in open_spans if len(spans)))

    def run(self, budget: Budget, *, quick: bool) -> None:
        threads = 1 if quick else min(budget.threads, _LONGEST_QUEUE)
        self._unclaimed = deque(job for job in self._queue if job not in self._evaluated)
        while len(self._workers) < threads:
            self._workers.append((self._memory.worker(), self._memory.nodes(self._depth - 2)))
        run_stoppable(self._work, budget, workers=threads, quick=quick, watch=self._show_progress)

    def _show_progress(self) -> None:
        with self._turn:
            best, lower = min(self._cap, self.node.best), self.lower
        progress(detail=f"best {best:,}, proved at least {lower:,}")

    def _work(self, stop: StopFlag, number: int) -> None:
        worker, child = self._workers[number]
        worker.stop = stop
        while not stop[0]:
            with self._turn:
                self._advance(worker)
                if self.finished:
                    return
                if not self._unclaimed:
                    self._turn.wait(0.02)
                    continue
                job = self._unclaimed.popleft()
            if evaluate(worker, self.node, job, child):
                self._evaluated.add(job)

    def _advance(self, worker: Worker) -> None:
        """Absorb the evaluated jobs at the head of the queue, and after each, plan as many as there is room for."""
        while not self.finished and (not self._queue or self._queue[0] in self._evaluated):
            if self._queue:
                self._evaluated.remove(job := self._queue.popleft())
                absorb(self.node, job)
                self._spare.append(job)
                self._absorbed += 1
            self._fill()
            if not self._queue:
                self._absorbed = 0
                deeper = next_stage(worker, self.node)
                if worker.stop[0] and not deeper:
                    return
                self.finished = not deeper
            self._turn.notify_all()

    def _fill(self) -> None:
        while len(self._queue) < min(_LONGEST_QUEUE, 1 + self._absorbed // _JOBS_PER_PLACE):
            job = self._spare.pop() if self._spare else self._memory.job()
            if not plan(self.node, job):
                self._spare.append(job)
                return
            self._queue.append(job)
            self._unclaimed.append(job)
