# Unphased diploids. Individual i has tips 2i and 2i + 1, and which of them has which base at a heterozygous site is
# sampled. Every column with such a site is a pattern of its own.

cdef inline void flip_phase(Partition* partition, int individual, int pattern) noexcept nogil:
    cdef uint8_t* cell = partition.cells + <size_t>(2 * individual) * partition.room + pattern
    cell[0], cell[partition.room] = cell[partition.room], cell[0]


cdef inline int any_heterozygote(const Partition* partition, int column, Random* random) noexcept nogil:
    cdef int first = partition.first_heterozygote[column]
    return partition.heterozygote[first + random_index(random, partition.first_heterozygote[column + 1] - first)]


cdef void resample_phases(
    Pruner* pruner, Locus* locus, int which, const SpeciesTree* species, int passes, double* held, int* chosen,
    Counter* counter,
) noexcept nogil:
    """Columns are independent given the tree, so one pruning judges a flip in each of them."""
    cdef Partition* partition = locus.partition + which
    cdef Messages* messages = pruner.messages + which
    cdef int i, pattern
    cdef double proposed
    sum_at_root(messages, partition, partition.model, &locus.tree)
    for i in range(partition.phased_patterns):
        held[i] = site_log_likelihood(messages, partition.phased_pattern[i])
    for _ in range(passes):
        for i in range(partition.phased_patterns):
            chosen[i] = any_heterozygote(partition, i, &locus.random)
            flip_phase(partition, chosen[i], partition.phased_pattern[i])
        prune_partition(pruner, locus, which, species)
        for i in range(partition.phased_patterns):
            pattern = partition.phased_pattern[i]
            proposed = site_log_likelihood(messages, pattern)
            # Gibbs's choice between the two phases: Metropolis's would only alternate where they are alike.
            if record(counter, uniform(&locus.random) * (1 + exp(held[i] - proposed)) < 1):
                held[i] = proposed
            else:
                flip_phase(partition, chosen[i], pattern)
    prune_partition(pruner, locus, which, species)


cdef void flip_some(Partition* partition, int individual, int pattern, uint64_t others) noexcept nogil:
    """Flip one site, and those of the rest that `others` has a bit for. A homozygous site flips into itself."""
    cdef int i
    flip_phase(partition, individual, pattern)
    for i in range(partition.phased_patterns if others else 0):
        if others >> (i & 63) & 1 and partition.phased_pattern[i] != pattern:
            flip_phase(partition, individual, partition.phased_pattern[i])


cdef int misfit(const Locus* locus, int node, int tip) noexcept nogil:
    """The fewest sites at which a tip conflicts with some tip below a node."""
    cdef const Partition* partition
    cdef const uint8_t* one
    cdef const uint8_t* other
    cdef int i, pattern, total = 0
    if node >= locus.tree.tips:
        return min(misfit(locus, locus.tree.left[node], tip), misfit(locus, locus.tree.right[node], tip))
    for i in range(locus.partitions):
        partition = locus.partition + i
        one = partition.cells + <size_t>node * partition.room
        other = partition.cells + <size_t>tip * partition.room
        for pattern in range(partition.room):
            total += (one[pattern] & other[pattern]) == 0
    return total


cdef inline double pair_fit(const Locus* locus, int individual) noexcept nogil:
    """A rough log likelihood of where an individual's two tips hang."""
    cdef int one = 2 * individual, other = one + 1
    cdef const GeneTree* tree = &locus.tree
    return -3.0 * (misfit(locus, sibling_of(tree, one), one) + misfit(locus, sibling_of(tree, other), other))


cdef bint rephase_move(GeneMover* mover, Pruner* pruner, Locus* locus, Partition* partition) noexcept nogil:
    """Recombine an individual's two sequences and regraft both, since neither would fit where it is.

    The two grafts come in a random order and are each reversible under the coalescent, which therefore cancels.
    A rough fit screens the proposal before it is pruned, and is divided out again.
    """
    cdef GeneTree* tree = mover.tree
    cdef Detour detours[2]
    cdef int i, made = 0, column = random_index(mover.random, partition.phased_patterns)
    cdef int pattern = partition.phased_pattern[column], individual = any_heterozygote(partition, column, mover.random)
    cdef uint64_t bits = random_bits(mover.random), others = random_bits(mover.random) if bits & 2 else 0
    cdef double screen = -pair_fit(locus, individual)
    cdef bint pruned
    for i in range(2):
        if graft_on_coalescent(detours + made, mover, 2 * individual + (i ^ (bits & 1)), WILSON_BALDING, NULL):
            follow_graft(&detours[made].graft, mover.lineages, detours[made].target)
            made += 1
    if made == 0:
        return False
    flip_some(partition, individual, pattern, others)
    screen += pair_fit(locus, individual)
    pruned = metropolis(mover.random, screen)
    if pruned:
        mark_stale(pruner, tree, 2 * individual)
        mark_stale(pruner, tree, 2 * individual + 1)
        for i in range(made):
            mark_detour(pruner, tree, detours + i)
        if metropolis(mover.random, prune_stale(pruner, locus, mover.species) - screen):
            keep_pruned(pruner, locus)
            return True
    flip_some(partition, individual, pattern, others)
    for i in range(made - 1, -1, -1):
        undo_detour(tree, detours + i)
        detours[i].graft.sibling, detours[i].target = detours[i].target, detours[i].graft.sibling
        detours[i].graft.hazard = node_hazard(tree, mover.species, detours[i].graft.joint)
        follow_graft(&detours[i].graft, mover.lineages, detours[i].target)
    if pruned:
        undo_pruned(pruner, locus, mover.species)
    return False


cdef void swap_tips(Locus* locus, int individual) noexcept nogil:
    """Exchange an individual's two tips with their sequences, which leaves the posterior as it is."""
    cdef GeneTree* tree = &locus.tree
    cdef int one = 2 * individual, other = 2 * individual + 1, parent = tree.parent[one]
    cdef int i, pattern
    if parent != tree.parent[other]:
        take_place(tree, one, other)
        tree.parent[other] = parent
        if tree.left[parent] == one:
            tree.left[parent] = other
        else:
            tree.right[parent] = other
    for i in range(locus.partitions):
        for pattern in range(locus.partition[i].patterns):
            flip_phase(locus.partition + i, individual, pattern)
