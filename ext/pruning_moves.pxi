# Gene-tree moves under the ordinary likelihood. These are what changes the tree of haplotypes.
#
# Each is accepted in two stages, first on the coalescent and then on the likelihood, so that most poor proposals cost
# no pruning. Where a guide's weights stand in for the likelihood in the first stage, the second divides them out.
# Proposals that keep the topology are left to the count phase.

cdef double EVEN_CHOICE = 0.3  # the share of proposals at any branch; the rest favour long ones, which count moves hold


cdef inline double duration(const GeneTree* tree, int node) noexcept nogil:
    return 0.0 if node == tree.root else tree.age[tree.parent[node]] - tree.age[node]


cdef double total_duration(const GeneTree* tree) noexcept nogil:
    cdef double total = tree.age[tree.root]
    cdef int node
    for node in range(tree.tips, tree.size):
        total += tree.age[node]
    return total


cdef int choose_branch(const GeneTree* tree, Random* random) noexcept nogil:
    cdef double rest = uniform(random) * total_duration(tree)
    cdef int node = random_index(random, tree.size - 1)
    if uniform(random) < EVEN_CHOICE:
        return node + (node >= tree.root)
    for node in range(tree.size):
        rest -= duration(tree, node)
        if rest < 0:
            return node
    return tree.left[tree.root]


cdef inline double branch_chance(const GeneTree* tree, int node) noexcept nogil:
    return EVEN_CHOICE / (tree.size - 1) + (1 - EVEN_CHOICE) * duration(tree, node) / total_duration(tree)


cdef int slide_target(Graft* graft, GeneMover* mover, double* hastings) noexcept nogil:
    """Follow the tree from the sibling to the new age: up by the one way, down by a fair choice at each node."""
    cdef const GeneTree* tree = mover.tree
    cdef int target = graft.sibling, parent = graft.above
    while parent >= 0 and tree.age[parent] < graft.age:
        target = parent
        parent = tree.parent[parent]
        hastings[0] *= 0.5
    while tree.age[target] > graft.age:
        target = tree.left[target] if random_bits(mover.random) & 1 else tree.right[target]
        hastings[0] *= 2
    if target == graft.sibling or not can_join(graft, tree, target):
        return -1
    meet_lineages(graft, mover.lineages, tree, False)
    scan_lineages(graft, mover.lineages, tree, False)
    return target


cdef int far_target(Graft* graft, GeneMover* mover, double* hastings) noexcept nogil:
    """Any branch in the right population at the new age."""
    cdef int target
    meet_lineages(graft, mover.lineages, mover.tree, False)
    scan_lineages(graft, mover.lineages, mover.tree, True)
    target = pick_target(graft, mover.lineages, mover.tree, mover.random)
    if target < 0 or target == graft.sibling:
        return -1
    hastings[0] *= <double>graft.targets / graft.targets_back
    return target


cdef int guided_target(Graft* graft, GeneMover* mover, const Guide* guide, double* hastings) noexcept nogil:
    """A rival of the present place. The lineages must have been met."""
    cdef const GeneTree* tree = mover.tree
    cdef double forth = weigh_rivals(guide, tree.size, graft.sibling, mover.lineages, graft.hazard)
    cdef int target = pick_rival(guide, tree.size, forth, mover.random)
    if target < 0 or not can_join(graft, tree, target):
        return -1
    # No branch crosses the joint's own hazard where the joint is, so that one is added.
    hastings[0] *= forth / (
        weigh_rivals(guide, tree.size, target, mover.lineages, mover.lineages.start[graft.joint])
        + guide.weight[graft.sibling]
    )
    scan_lineages(graft, mover.lineages, tree, False)
    return target


cdef struct Detour:
    # A graft that was made, and the way back.
    Graft graft
    int target
    int old_population
    double old_age


cdef bint graft_on_coalescent(
    Detour* detour, GeneMover* mover, int node, Kind kind, const Guide* guide
) noexcept nogil:
    """The first stage. If it accepts, the tree is changed; the lineages and the messages are not."""
    cdef GeneTree* tree = mover.tree
    cdef Graft* graft = &detour.graft
    cdef double hastings = 1.0, step = mixed_bactrian(mover.random)
    if random_bits(mover.random) & 1:
        step *= gene_scale(mover, 0)
    else:
        hastings = exp(0.2 * mover.step * step)  # scale the branch instead
        step = duration(tree, node) * (hastings - 1)
    begin_graft(graft, tree, mover.species, node)
    if not aim_graft(graft, tree, mover.species, step):
        return False
    if kind == SUBTREE_SLIDE:
        detour.target = slide_target(graft, mover, &hastings)
    elif kind == GUIDED_REGRAFT:
        detour.target = guided_target(graft, mover, guide, &hastings)
    else:
        detour.target = far_target(graft, mover, &hastings)
    if detour.target < 0:
        return False
    if not uniform(mover.random) < hastings * graft.pace_ratio * exp(-mover.crowding * graft.waiting):
        return False
    detour.old_age = tree.age[graft.joint]
    detour.old_population = tree.population[graft.joint]
    regraft(tree, node, detour.target, graft.age, graft.population)
    return True


cdef inline void mark_detour(Pruner* pruner, const GeneTree* tree, const Detour* detour) noexcept nogil:
    mark_stale(pruner, tree, detour.graft.node)
    mark_stale(pruner, tree, detour.target)
    mark_stale(pruner, tree, detour.graft.sibling)


cdef inline void undo_detour(GeneTree* tree, const Detour* detour) noexcept nogil:
    regraft(tree, detour.graft.node, detour.graft.sibling, detour.old_age, detour.old_population)


cdef bint pruning_move(
    GeneMover* mover, Pruner* pruner, Locus* locus, int node, Kind kind, const Guide* guide
) noexcept nogil:
    """The mover's tree must be one cluster, and its event rate a number that does not depend on the history."""
    cdef GeneTree* tree = mover.tree
    cdef Detour detour
    cdef double chance = branch_chance(tree, node)
    if not graft_on_coalescent(&detour, mover, node, kind, guide):
        return False
    if kind == GUIDED_REGRAFT:
        chance *= guide.weight[detour.target] / guide.weight[detour.graft.sibling]
    mark_detour(pruner, tree, &detour)
    if metropolis(mover.random, log(branch_chance(tree, node) / chance) + prune_stale(pruner, locus, mover.species)):
        keep_pruned(pruner, locus)
        follow_graft(&detour.graft, mover.lineages, detour.target)
        return True
    undo_detour(tree, &detour)
    undo_pruned(pruner, locus, mover.species)
    return False


cdef void sweep_pruning(
    GeneMover* mover, Pruner* pruner, Locus* locus, Kind kind, double weight, Counter* counter
) noexcept nogil:
    cdef int proposals = random_round(mover.random, weight * (mover.tree.size - 1))
    pruner.work = 2 * proposals * graft_work(mover.tree)
    for _ in range(proposals):
        record(counter, pruning_move(mover, pruner, locus, choose_branch(mover.tree, mover.random), kind, NULL))
    counter.work += pruner.work
