# A far regraft that takes other nodes along.
#
# A sequence that shares a substitution with a few of another species can join them only above the two species' common
# ancestor, so their own ancestors must rise above it too. One node at a time, that passes through unlikely trees. Here
# every node whose least possible age changes keeps its fraction of the room up to a ceiling.

cdef inline int meeting_population(const GeneTree* tree, const SpeciesTree* species, int node) noexcept nogil:
    return common_ancestor(species, tree.population[tree.left[node]], tree.population[tree.right[node]])


cdef inline double least_age(const GeneTree* tree, const SpeciesTree* species, int node) noexcept nogil:
    cdef double split = species.age[meeting_population(tree, species, node)]
    return max(split, tree.age[tree.left[node]], tree.age[tree.right[node]])


cdef double lift_nodes(GeneMover* mover, Pruner* pruner, const GeneTree* old, int joint, double factor) noexcept nogil:
    """Give the touched nodes ages that fit the new topology, and return the Jacobian; 0 in the event of a tie.

    The joint's lead over its least age is multiplied by `factor`.
    """
    cdef GeneTree* tree = mover.tree
    cdef const SpeciesTree* species = mover.species
    cdef double before, after, ceiling, scale, jacobian = 1.0
    cdef int i, node
    for i in range(pruner.touched_count):
        node = pruner.touched[i]
        if node < tree.tips:
            continue
        before = least_age(old, species, node)
        after = least_age(tree, species, node)
        ceiling = max(before, after) + 2 * (fabs(after - before) + gene_scale(mover, 0))
        if node == joint or (before != after and old.age[node] < ceiling):
            scale = factor if node == joint else (ceiling - after) / (ceiling - before)
            tree.age[node] = after + (old.age[node] - before) * scale
            jacobian *= scale * (tree.age[node] > after)
        tree.population[node] = population_at(species, meeting_population(tree, species, node), tree.age[node])
    return jacobian


cdef bint lifting_move(
    GeneMover* mover, Pruner* pruner, Locus* locus, Guide* guide, int node, double* coalescent
) noexcept nogil:
    """The guide must have surveyed the node. `coalescent` is the tree's log density, and stays so; lineages do not."""
    cdef GeneTree* tree = mover.tree
    cdef int i, target, joint = tree.parent[node], sibling = sibling_of(tree, node)
    cdef double ratio, proposed, chance = branch_chance(tree, node)
    guide.weight[joint] = 0.0  # its branch is one with the sibling's
    ratio = weigh_rivals(guide, tree.size, sibling, NULL, 0.0)
    target = pick_rival(guide, tree.size, ratio, mover.random)
    if target < 0:
        return False
    ratio /= weigh_rivals(guide, tree.size, target, NULL, 0.0)
    gene_copy(&locus.trial, tree)
    regraft(tree, node, target, tree.age[joint], tree.population[joint])
    mark_stale(pruner, tree, joint)
    mark_stale(pruner, tree, sibling)
    list_stale(pruner, tree)
    ratio *= lift_nodes(mover, pruner, &locus.trial, joint, exp(2 * uniform(mover.random) - 1))
    locus.census_is_stale = True
    proposed = coalescent_log_density(locus, mover.species)
    if not metropolis(mover.random, log(ratio) + proposed - coalescent[0]):
        gene_copy(tree, &locus.trial)
        return False
    mark_stale(pruner, tree, sibling)
    for i in range(tree.tips, tree.size):
        if i == joint or tree.age[i] != locus.trial.age[i]:
            mark_stale(pruner, tree, tree.left[i])
            mark_stale(pruner, tree, tree.right[i])
    ratio = branch_chance(tree, node) * guide.weight[sibling] / (chance * guide.weight[target])
    if metropolis(mover.random, log(ratio) + prune_stale(pruner, locus, mover.species)):
        keep_pruned(pruner, locus)
        coalescent[0] = proposed
        return True
    gene_copy(tree, &locus.trial)
    undo_pruned(pruner, locus, mover.species)
    return False
