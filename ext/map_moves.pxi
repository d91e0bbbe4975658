# Species moves by the hazard map. A proposal is a path of species trees, and each gene tree is carried along it.
#
# A path of more than one step is annealed: at every tree on the way, the gene nodes in the window make count moves.
# Those are reversible and chosen at random, so the product of the steps' ratios is the path's Metropolis ratio, and its
# noise falls as the steps get more.

# Above a change, in mean thetas. More room displaces each gene node less, but displaces more of them.
cdef double AGE_HEADROOM = 0.1
cdef double INTERCHANGE_HEADROOM = 0.45

# Where the chances of all branches add up to less, the rest is the chance that no interchange is proposed.
cdef double LEAST_CHANCES = 0.15
cdef double NOT_MADE = INFINITY  # in place of a proposal's log ratio


cdef struct Path:
    const SpeciesPrior* prior
    const Focus* focus
    Random* random
    Stage* stages
    int room
    int steps
    Window window
    double* chances  # scratch, by node


cdef double walk_path(
    const Path* path, Mapper* mapper, Lineages* lineages, Locus* locus, double gene_step
) noexcept nogil:
    """The locus's log ratio. After more than one step its trial tree holds the outcome."""
    cdef GeneTree* tree = &locus.trial
    cdef const Stage* stage
    cdef GeneMover mover
    cdef Attempt attempt
    cdef double log_ratio = 0.0
    cdef int i, node, moves
    gather_nodes(mapper, locus, &path.stages[0].tree)
    if path.steps == 1:
        return try_map(mapper, locus, path.stages, path.stages + 1)
    gene_copy(tree, &locus.tree)
    moves = 2 * mapper.count
    attempt.mover = &mover
    for i in range(1, path.steps + 1):
        stage = path.stages + i
        log_ratio += map_nodes(mapper, tree, stage - 1, stage, locus.crowding, event_rate(locus))
        if not log_ratio > -INFINITY:
            break
        if moves and i < path.steps:
            begin_moves(&mover, locus, tree, &stage.tree, stage.pace, lineages, gene_step)
            for _ in range(moves):
                node = mapper.nodes[random_index(&locus.random, mapper.count)]
                attempt.graft.node = tree.left[node] if random_bits(&locus.random) & 1 else tree.right[node]
                count_moves(&attempt, 1, GENE_DRAW, &path.window)
            mapper.work += 2 * tree.size + 3 * moves * graft_work(tree)
    return log_ratio


cdef void commit_path(const Path* path, Locus* locus) noexcept nogil:
    if path.steps == 1:
        swap_mapped(locus)
    else:
        gene_copy(&locus.tree, &locus.trial)
    locus.census_is_stale = True


cdef inline SpeciesTree* begin_path(Path* path, const SpeciesTree* tree, int steps) noexcept nogil:
    """Start at the tree, and return a copy of it to make the end from."""
    path.steps = steps
    species_copy(&path.stages[0].tree, tree)
    species_hazards(&path.stages[0].tree)
    species_copy(&path.stages[steps].tree, tree)
    return &path.stages[steps].tree


cdef double finish_path(Path* path, double headroom) noexcept nogil:
    """Open the window on a path of derived trees, and return the log of their prior ratio."""
    cdef const SpeciesTree* end = &path.stages[path.steps].tree
    cdef double log_ratio = species_log_prior(path.prior, end) - species_log_prior(path.prior, &path.stages[0].tree)
    cdef int i
    if not (log_ratio > -INFINITY and meets_constraints(path.prior, end)):
        return -INFINITY
    open_window(&path.window, path.stages, path.steps + 1, path.prior.sizes == LINEAR, headroom)
    for i in range(1, path.steps):
        species_joins(&path.stages[i].tree)
        path.stages[i].pace = typical_pace(&path.stages[i].tree)
    return log_ratio if path.window.count else -INFINITY


cdef double propose_age(Path* path, const SpeciesTree* tree, int target, double step) noexcept nogil:
    """Unlike a stretch, this lets gene nodes pass from one population to the next."""
    cdef SpeciesTree* end = begin_path(path, tree, 1)
    cdef double log_hastings = shift_age(end, tree.tips + target, step)
    return log_hastings + finish_path(path, AGE_HEADROOM) if species_derive(end, path.prior.sizes) else -INFINITY


cdef double interchange_chances(Path* path, const SpeciesTree* tree, double reach) noexcept nogil:
    """Weigh each inner branch by its focus and by how short it is in coalescent units, and return the total."""
    cdef double length, total = 0.0
    cdef int node
    focus_nodes(path.focus, tree, path.chances)
    for node in range(tree.tips, tree.root):
        length = 1 + (tree.hazard[tree.parent[node]] - tree.hazard[node]) / reach
        path.chances[node] /= length * length * length
        total += path.chances[node]
    return total


cdef bint pass_through_polytomy(Path* path, int node) noexcept nogil:
    """Fill the path between its ends: the branch above `node` shrinks to nothing, and grows as the new one."""
    cdef const SpeciesTree* start = &path.stages[0].tree
    cdef const SpeciesTree* end = &path.stages[path.steps].tree
    cdef SpeciesTree* tree
    cdef double share, length
    cdef int i, parent = start.parent[node]
    for i in range(1, path.steps):
        tree = &path.stages[i].tree
        share = <double>i / path.steps
        length = share * end.span[node] - (1 - share) * start.span[node]
        species_copy(tree, end if length > 0 else start)
        tree.age[parent] = start.age[parent] + share * (end.age[parent] - start.age[parent])
        tree.age[node] = tree.age[parent] - fabs(length)
        if not species_derive(tree, path.prior.sizes):
            return False
    return True


cdef double propose_interchange(Path* path, const SpeciesTree* tree, int steps, double reach) noexcept nogil:
    """Swap a node's child with its sibling, and scale the branch between them."""
    cdef SpeciesTree* end = begin_path(path, tree, steps)
    cdef double total = interchange_chances(path, &path.stages[0].tree, reach)
    cdef int node = tree.tips + categorical(path.random, path.chances + tree.tips, tree.tips - 2)
    cdef int parent = tree.parent[node], sibling = species_sibling(tree, node)
    cdef int child = tree.left[node] if random_bits(path.random) & 1 else tree.right[node]
    cdef double step = 2 * uniform(path.random) - 1
    cdef double log_hastings = step - log(path.chances[node] / max(total, LEAST_CHANCES))
    if uniform(path.random) * LEAST_CHANCES > total:
        return NOT_MADE
    end.parent[child] = parent
    end.parent[sibling] = node
    end.age[node] = tree.age[parent] - tree.span[node] * exp(step)
    if path.prior.sizes == CONSTANT and is_free(path.prior.theta + node):
        # Gene trees tell the branch's length in coalescent units better than in time.
        end.theta[node] *= exp(0.5 * step)
        log_hastings += 0.5 * step
    if path.prior.sizes == LINEAR:
        # The parent starts with the sum of its daughters' sizes, which this keeps.
        end.old_theta[node] += tree.old_theta[sibling] - tree.old_theta[child]
    if not (end.old_theta[node] > 0 and species_derive(end, path.prior.sizes) and pass_through_polytomy(path, node)):
        return -INFINITY
    total = interchange_chances(path, end, reach)
    return log_hastings + log(path.chances[node] / max(total, LEAST_CHANCES)) + finish_path(path, INTERCHANGE_HEADROOM)
