# Moves as users see them: a weight, a tuned step and counters.

cpdef enum Kind:
    # Count phase, within a locus
    GENE_REGRAFT
    GENE_DRAW
    GENE_REROOT
    COALESCENT_DRAW
    LOCUS_RATE
    # Count phase, on the tallies: gene nodes keep their population and their relative place in it
    THETA_GIBBS
    THETA_SCALE
    THETA_MEAN
    STRETCH
    ROOT_STRETCH
    ROOT_COALESCENCE
    ROOT_EXCHANGE
    PAIR_STRETCH
    TREE_SCALE
    UP_DOWN
    BIRTH_RATE
    TURNOVER
    TIME_SCALE
    BRANCH_RATE
    CONSTANT_DISTANCE
    CLOCK_UP_DOWN
    CLOCK_SD
    CLOCK_SPREAD
    RATE_SD
    # Count phase, on all locus rates
    RATE_SPREAD
    # Count phase, by the hazard map
    AGE_MAP
    INTERCHANGE
    ANNEALED_INTERCHANGE
    # Pruning phase
    SUBTREE_SLIDE
    WILSON_BALDING
    GUIDED_REGRAFT
    LIFTING_REGRAFT
    EXCHANGEABILITY
    FREQUENCIES
    FREQUENCY_DRAW
    GAMMA_SHAPE
    INVARIANT
    PHASE
    REPHASE
    TIP_SWAP
    # Work that every round does: the first pruning and the history; the tallies, whose weight is the number of cycles
    HISTORY
    TALLY
    KINDS


cpdef enum Schedule:
    BY_COUNT
    BY_LOG
    BY_ROOT


cdef struct Counter:
    int64_t accepted
    int64_t rejected
    int64_t work  # about a nanosecond a unit, but counted, so that a seed fixes it


cdef struct Operator:
    # Python sees an array of these as records.
    double weight  # proposals per round and target
    double step
    double target  # the acceptance rate to tune to, or 0 to leave the step alone
    double most  # the largest step that tuning may reach
    int64_t targets
    int64_t accepted
    int64_t rejected
    int64_t work
    int64_t proposed  # since the chain began
    int64_t adjustments


OPERATOR = np.dtype(
    [(name, np.float64) for name in ("weight", "step", "target", "most")]
    + [(name, np.int64) for name in ("targets", "accepted", "rejected", "work", "proposed", "adjustments")]
)


cdef struct Tuner:
    bint active
    Schedule schedule
    int64_t delay


cdef inline bint record(Counter* counter, bint accepted) noexcept nogil:
    counter.accepted += accepted
    counter.rejected += not accepted
    return accepted


cdef void settle(Operator* move, const Counter* counter, const Tuner* tuner) noexcept nogil:
    """Book a round's proposals, and nudge the step towards the target acceptance rate."""
    cdef double proposals = counter.accepted + counter.rejected
    cdef double slowness, error
    move.accepted += counter.accepted
    move.rejected += counter.rejected
    move.work += counter.work
    move.proposed += counter.accepted + counter.rejected
    if not (tuner.active and move.target and proposals and move.proposed > tuner.delay):
        return
    move.adjustments += 1
    slowness = move.adjustments
    if tuner.schedule == BY_LOG:
        slowness = 2 * log(slowness + 1)
    elif tuner.schedule == BY_ROOT:
        slowness = sqrt(slowness)
    error = (counter.accepted - move.target * proposals) / max(proposals, 2.0)
    move.step = min(max(move.step * exp(2 * error / slowness), 1e-9), move.most)
