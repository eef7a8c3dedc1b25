from ...analysis.methods.tuning.discrimination import Discrimination
from ..components.page import Card, Page
from ..figures.tuning import discrimination

PAGE = Page(
    Discrimination,
    title="Discrimination",
    icon="ruler-measure",
    section="Coding",
    order=6,
    cards=[
        Card("size", discrimination.error_by_size, height=260),
        Card("step", discrimination.error_by_step, height=260),
        Card("d_prime", discrimination.d_primes, height=260),
        Card("estimation", discrimination.estimation_by_size, height=260),
        Card("range", discrimination.estimation_by_stimulus, height=260),
    ],
)
