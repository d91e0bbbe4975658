# The far regrafts that parsimony guides. A survey costs more than a proposal, so several follow on each cut.

cdef enum:
    GUIDED_TRIES = 3
    LIFTING_TRIES = 2


cdef bint try_guided(
    GeneMover* mover, Pruner* pruner, Locus* locus, Guide* guide, int node, Counter* counter
) noexcept nogil:
    """Return whether the tree has changed."""
    cdef const GeneTree* tree = mover.tree
    cdef Graft graft
    cdef bint changed = False, met = False
    for _ in range(<int>GUIDED_TRIES):
        if not met:
            begin_graft(&graft, tree, mover.species, node)
            meet_lineages(&graft, mover.lineages, tree, False)
            guide.weight[graft.joint] = guide.weight[graft.sibling]
            guide.clashes[graft.joint] = guide.clashes[graft.sibling]
        met = not record(counter, pruning_move(mover, pruner, locus, node, GUIDED_REGRAFT, guide))
        changed |= not met
    return changed


cdef void sweep_guided(
    GeneMover* mover, Pruner* pruner, Locus* locus, Guide* guide, Kind kind, double weight, Counter* counter
) noexcept nogil:
    cdef const GeneTree* tree = mover.tree
    cdef int _, node, tries = <int>GUIDED_TRIES if kind == GUIDED_REGRAFT else <int>LIFTING_TRIES
    cdef int cuts = random_round(mover.random, weight * (tree.size - 1) / tries) if locus.words else 0
    cdef double coalescent = 0.0
    cdef bint changed = True
    if cuts == 0:
        return
    pruner.work = cuts * (<int64_t>tree.size * (4 + 3 * locus.words) + tries * graft_work(tree))
    if locus.unphased:
        pack_sites(locus)
    if kind == LIFTING_REGRAFT:
        locus.census_is_stale = True
        coalescent = coalescent_log_density(locus, mover.species)
        pruner.work += 6 * (<int64_t>cuts * tries + 1) * tree.size
    for _ in range(cuts):
        if changed:
            order_guide(guide, tree)
        node = choose_branch(tree, mover.random)
        survey(guide, locus, node)
        changed = kind == GUIDED_REGRAFT and try_guided(mover, pruner, locus, guide, node, counter)
        for _ in range(tries * (kind == LIFTING_REGRAFT)):
            changed |= record(counter, lifting_move(mover, pruner, locus, guide, node, &coalescent))
    if kind == LIFTING_REGRAFT:
        trace_lineages(mover.lineages, tree, mover.species)
    counter.work += pruner.work
