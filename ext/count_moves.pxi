# The gene-tree moves of the count phase, in which a branch of length b with m events has likelihood b^m exp(-rate b).
#
# Each proposes a new age for a node's parent, and a new place if that changes no sequence. A loose joint may land on
# any branch that touches its cluster, whose events stay on the side away from the cluster; the Hastings ratio has the
# number of such branches at the new age over that at the old. For any other joint the only such branch is its own.
#
# A move is one long chain of arithmetic, so several loci go through each stage together and the processor can overlap
# them. Each has its own random stream, so its company makes no difference to a locus.

cdef enum:
    ABREAST = 16


cdef struct Attempt:
    GeneMover* mover
    Graft graft
    double step
    double hastings
    int target
    int lower  # the events on the target's branch below the joint
    int upper


cdef inline double gene_scale(const GeneMover* mover, int events) noexcept nogil:
    """About the spread of the old end of a branch with this many events."""
    cdef double root = sqrt(events + 1.0)
    return mover.step * root / (mover.event_rate + mover.pace * root)


cdef inline void step_by_walk(Attempt* self) noexcept nogil:
    """The scale depends only on what the move leaves unchanged."""
    cdef const Graft* graft = &self.graft
    cdef const int* count = self.mover.tree.count
    cdef int events = count[graft.node]
    if not graft.loose:
        events = min(events, count[graft.sibling], count[graft.joint] if graft.above >= 0 else events)
    self.step = gene_scale(self.mover, events) * mixed_bactrian(self.mover.random)
    self.hastings = 1.0


cdef inline void step_by_likeness(Attempt* attempts, int count) noexcept nogil:
    cdef Likenesses likenesses[<int>ABREAST >> 2]
    cdef int i
    if count & 3:
        memset(likenesses + (count >> 2), 0, sizeof(Likenesses))
    for i in range(count):
        sketch_likeness(likenesses + (i >> 2), i & 3, &attempts[i].graft, attempts[i].mover)
    for i in range((count + 3) >> 2):
        shift_quantiles(likenesses + i)
    for i in range(count):
        attempts[i].step = likenesses[i >> 2].step[i & 3]
        attempts[i].hastings = likenesses[i >> 2].hastings[i & 3]


cdef inline lanes weigh_joint(
    const GeneMover* mover, int node, int target, int parent, double depth, int lower, int upper, double factor
) noexcept nogil:
    """Terms that add up to the log of `factor` times the likelihood of a joint at `depth` on the target's branch."""
    cdef double own = depth - node_depth(mover.tree, mover.species, node)
    cdef double below = depth - node_depth(mover.tree, mover.species, target), stem = parent < 0
    cdef double above = node_depth(mover.tree, mover.species, max(parent, 0)) - depth
    cdef double inverse = 1 / (stem + (1 - stem) * (below + above))
    cdef lanes logs = lanes_log(lanes_of(own, below * inverse, above * inverse, factor))
    cdef double exposure = mover.event_rate * (own + stem * below)
    return lanes_of(mover.tree.count[node], lower, upper, 1.0) * logs - spread(exposure / LANES)


cdef inline bint judge_attempt(Attempt* self) noexcept nogil:
    cdef const GeneMover* mover = self.mover
    cdef const GeneTree* tree = mover.tree
    cdef const Graft* graft = &self.graft
    cdef int lower = tree.count[graft.sibling], upper = tree.count[graft.joint]
    cdef int events = tree.count[self.target] + (self.target == graft.sibling) * upper
    cdef int inside = tree.cluster[self.target] == tree.cluster[graft.joint]
    cdef double forth = self.hastings * graft.pace_ratio * graft.targets
    cdef double back = graft.targets_back * uniform(mover.random)
    cdef double old = node_depth(tree, mover.species, graft.joint)
    cdef double new = depth_at(mover.species, graft.population, graft.age)
    cdef int parent = parent_when_cut(graft, tree, self.target)
    self.upper = upper + graft.loose * (inside * events - upper)
    self.lower = events - self.upper
    if mover.focus:
        forth *= focus_at(mover.focus, graft.population, graft.age)
        back *= focus_at(mover.focus, tree.population[graft.joint], tree.age[graft.joint])
    cdef lanes ratio = (
        weigh_joint(mover, graft.node, self.target, parent, new, self.lower, self.upper, forth)
        - weigh_joint(mover, graft.node, graft.sibling, graft.above, old, lower, upper, back)
    )
    return lane_total(ratio) > mover.crowding * graft.waiting


cdef inline void accept_attempt(const Attempt* self) noexcept nogil:
    cdef GeneTree* tree = self.mover.tree
    cdef const Graft* graft = &self.graft
    tree.count[graft.sibling] += tree.count[graft.joint]
    tree.count[self.target] = self.lower
    tree.count[graft.joint] = self.upper
    follow_graft(graft, self.mover.lineages, self.target)
    regraft(tree, graft.node, self.target, graft.age, graft.population)


cdef int count_moves(Attempt* attempts, int count, Kind kind, const Window* window) noexcept nogil:
    """Make a move in each of several loci, given its mover and its graft's node, and return how many were accepted.

    With a window, the joints must stay inside it.
    """
    cdef Attempt* alive[<int>ABREAST]
    cdef Attempt* one
    cdef int i, left = 0
    cdef bint sound
    for i in range(count):
        one = attempts + i
        begin_graft(&one.graft, one.mover.tree, one.mover.species, one.graft.node)
        meet_lineages(&one.graft, one.mover.lineages, one.mover.tree, True)
    if kind == GENE_DRAW:
        step_by_likeness(attempts, count)
    else:
        for i in range(count):
            step_by_walk(attempts + i)
    for i in range(count):
        one = alive[left] = attempts + i
        sound = aim_graft(&one.graft, one.mover.tree, one.mover.species, one.step)
        left += sound & (window == NULL or in_window(window, one.graft.population, one.graft.age))
    count, left = left, 0
    for i in range(count):
        one = alive[left] = alive[i]
        scan_lineages(&one.graft, one.mover.lineages, one.mover.tree, True)
        left += one.graft.targets > 0
    count, left = left, 0
    for i in range(count):
        one = alive[left] = alive[i]
        one.target = pick_target(&one.graft, one.mover.lineages, one.mover.tree, one.mover.random)
        left += one.target >= 0
    count, left = left, 0
    for i in range(count):
        one = alive[left] = alive[i]
        left += judge_attempt(one)
    for i in range(left):
        accept_attempt(alive[i])
    return left


cdef inline void begin_moves(
    GeneMover* mover, Locus* locus, GeneTree* tree, const SpeciesTree* species, double pace, Lineages* lineages,
    double step,
) noexcept nogil:
    mover[0] = GeneMover(
        tree, species, lineages, &locus.random, event_rate(locus), locus.crowding, pace * locus.crowding, step, NULL
    )
    trace_lineages(lineages, tree, species)


cdef inline int64_t graft_work(const GeneTree* tree) noexcept nogil:
    return 45 + tree.size // 2


cdef struct Sweep:
    # One locus's way through its branches.
    int node
    int turns


cdef inline bint next_branch(Sweep* sweep, const GeneMover* mover) noexcept nogil:
    """Go on to one that the focus does not pass over. False if the turns have run out."""
    cdef const GeneTree* tree = mover.tree
    cdef int joint
    while sweep.turns:
        sweep.turns -= 1
        sweep.node = sweep.node + 1 if sweep.node + 1 < tree.size else 0
        joint = tree.parent[sweep.node]
        if joint < 0:
            continue
        if not mover.focus or uniform(mover.random) < focus_at(mover.focus, tree.population[joint], tree.age[joint]):
            return True
    return False


cdef void sweep_genes(GeneMover* movers, int loci, Kind kind, double share, Counter* counter) noexcept nogil:
    """Propose at `share` of each locus's branches in turn, less those that the focus passes over."""
    cdef Attempt attempts[<int>ABREAST]
    cdef Sweep sweeps[<int>ABREAST]
    cdef int i, accepted, count = loci
    for i in range(loci):
        sweeps[i].node = random_index(movers[i].random, movers[i].tree.size)
        sweeps[i].turns = random_round(movers[i].random, share * movers[i].tree.size)
        counter.work += 4 * sweeps[i].turns
    while count:
        count = 0
        for i in range(loci):
            if next_branch(sweeps + i, movers + i):
                attempts[count].mover = movers + i
                attempts[count].graft.node = sweeps[i].node
                count += 1
                counter.work += 7 * graft_work(movers[i].tree) // 4
        accepted = count_moves(attempts, count, kind, NULL)
        counter.accepted += accepted
        counter.rejected += count - accepted
