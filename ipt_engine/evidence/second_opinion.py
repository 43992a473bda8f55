"""The evidence weighed again for a search: on more rows, and with no regard for brevity."""

from ipt_engine.evidence.changes import Move
from ipt_engine.evidence.claims import Claim, Judge
from ipt_engine.evidence.composition import compose
from ipt_engine.evidence.diagnosis import sample_of
from ipt_engine.evidence.leads import leads_of
from ipt_engine.evidence.sample import Deadline, never
from ipt_engine.fitness.evaluator import quietly
from ipt_engine.processes.threads import one_blas_thread
from ipt_engine.question import Question
from ipt_engine.sequences.sequence import Sequence

# The most and the fewest rows that are worth a second look, as multiples of a suggestion's.
DEEPEST, SHALLOWEST = 4.0, 1.5


class _Lenient(Judge):
    """The search measures what this lets through, so it asks for less."""

    def worth(self, claim: Claim) -> float:
        return claim.promise - (1 if claim.kind == "screened" else 0.5) * claim.needed * claim.error

    def price(self, claim: Claim, columns: int) -> float:
        return 0.0


def second_opinion(
    question: Question, depth: float, is_late: Deadline = never
) -> tuple[tuple[Sequence, ...], tuple[Move, ...]]:
    """Its sequence, if the table has rows enough for one, and its leads, starting with its own changes."""
    with quietly(), one_blas_thread():
        if not (sample := sample_of(question, is_late, depth)):
            return (), ()
        draft, screening = compose(sample, _Lenient())
        return (draft.sequence,), (*((change,) for change in draft.ranked()), *leads_of(draft, screening))
