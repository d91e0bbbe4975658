# What every gene-tree move shares: a lineage is cut from its parent, and rejoins the others at a new age.
#
# In the hazard coordinate, a branch shares a population with the cut lineage from the later of its own start and the
# join of their two species paths. So one pass over the branches, in any order, gives the coalescent ratio.

cdef struct Lineages:
    # One gene tree's branches, padded to whole lanes with branches that cross nothing.
    double* start  # in hazard
    double* end  # infinite for the stem above the root
    double* cluster  # of the node
    double* cluster_above  # of its parent; for the root, its own
    double* entry  # where the branch comes to share a population with the cut lineage; infinite for its own
    uint64_t* crosses  # a bit for each branch: was it a target in the last pass?


cdef struct Graft:
    # A proposal to move `joint`, the parent of `node`.
    int node
    int joint
    int sibling
    int above  # the joint's parent, or -1
    bint loose  # has the joint the sequence of its sibling or its parent?
    int population
    double age
    double hazard
    const double* join  # with the node's population
    double least  # the least hazard at which a branch that touches the joint's cluster is there
    double pace_ratio  # of the rate of coalescence, new to old
    double waiting  # the integral of the number of other lineages from the old hazard to the new, with its sign
    int targets
    int targets_back


cdef struct GeneMover:
    GeneTree* tree
    const SpeciesTree* species
    Lineages* lineages
    Random* random
    double event_rate
    double crowding
    double pace  # typical, for this locus
    double step
    const Focus* focus  # NULL to propose at every joint


cdef void trace_lineages(Lineages* lineages, const GeneTree* tree, const SpeciesTree* species) noexcept nogil:
    cdef int node
    for node in range(tree.size):
        lineages.start[node] = node_hazard(tree, species, node)
        lineages.cluster[node] = tree.cluster[node]
    for node in range(tree.size):
        if node == tree.root:
            lineages.end[node] = INFINITY
            lineages.cluster_above[node] = tree.cluster[node]
        else:
            lineages.end[node] = lineages.start[tree.parent[node]]
            lineages.cluster_above[node] = tree.cluster[tree.parent[node]]
    for node in range(tree.size, padded(tree.size)):
        lineages.start[node] = 0.0
        lineages.end[node] = -INFINITY


cdef inline void begin_graft(Graft* graft, const GeneTree* tree, const SpeciesTree* species, int node) noexcept nogil:
    graft.node = node
    graft.joint = tree.parent[node]
    graft.sibling = sibling_of(tree, node)
    graft.above = tree.parent[graft.joint]
    graft.loose = (tree.count[graft.sibling] == 0) | ((tree.count[graft.joint] == 0) & (graft.above >= 0))
    graft.join = species.join + tree.population[node] * species.size


cdef inline bint aim_graft(Graft* graft, const GeneTree* tree, const SpeciesTree* species, double step) noexcept nogil:
    """Shift the joint's age, with a reflection at the node's. False in the event of a tie."""
    cdef double old_age = tree.age[graft.joint]
    graft.age = tree.age[graft.node] + fabs(old_age + step - tree.age[graft.node])
    graft.population = population_at(species, tree.population[graft.node], graft.age)
    graft.hazard = hazard_at(species, graft.population, graft.age)
    graft.pace_ratio = pace_at(species, graft.population, graft.age)
    graft.pace_ratio /= pace_at(species, tree.population[graft.joint], old_age)
    return graft.age > tree.age[graft.node]


cdef inline int parent_when_cut(const Graft* graft, const GeneTree* tree, int node) noexcept nogil:
    return graft.above if node == graft.sibling else tree.parent[node]


cdef inline bint can_join(const Graft* graft, const GeneTree* tree, int target) noexcept nogil:
    """Is the target's branch there, and in the right population, at the new age?"""
    cdef int parent = parent_when_cut(graft, tree, target)
    return (
        (tree.age[target] < graft.age)
        & (graft.join[tree.population[target]] < graft.hazard)
        & ((parent < 0) | (graft.age < tree.age[max(parent, 0)]))
    )


cdef inline lane_flags touch_cluster(const Lineages* lineages, int group, lanes cluster) noexcept nogil:
    return (
        lanes_equal((<lanes*>lineages.cluster)[group], cluster)
        | lanes_equal((<lanes*>lineages.cluster_above)[group], cluster)
    )


cdef inline void meet_lineages(Graft* graft, Lineages* lineages, const GeneTree* tree, bint bound) noexcept nogil:
    """Set the lineages' `entry` and, if asked, the graft's `least`.

    This and later passes see the tree uncut: the sibling's and the joint's branches stand for the one they merge into.
    """
    cdef lanes own = spread(lineages.start[graft.node]), cluster = spread(lineages.cluster[graft.joint])
    cdef lanes never = spread(INFINITY), least = never, places = lanes_of(0, 1, 2, 3) - spread(graft.node), entry
    cdef lane_flags near
    cdef const double* join = graft.join
    cdef const int* population = tree.population
    cdef Lineages view = lineages[0]  # which the stores cannot alias
    cdef int group
    for group in range((tree.size + 3) >> 2):
        entry = lanes_of(join[population[0]], join[population[1]], join[population[2]], join[population[3]])
        entry = lanes_max(entry, lanes_max((<lanes*>view.start)[group], own))
        entry = lanes_pick(lanes_equal(places, spread(0.0)), never, entry)
        (<lanes*>view.entry)[group] = entry
        if bound:
            near = touch_cluster(&view, group, cluster) & lanes_less(entry, (<lanes*>view.end)[group])
            least = lanes_min(least, lanes_pick(near, entry, never))
        places = places + spread(LANES)
        population += LANES
    graft.least = lane_least(least)


cdef inline lane_flags cross(const Lineages* lineages, int group, lanes hazard) noexcept nogil:
    return lanes_less((<lanes*>lineages.entry)[group], hazard) & lanes_less(hazard, (<lanes*>lineages.end)[group])


cdef inline int others_at(const Lineages* lineages, const GeneTree* tree, double hazard) noexcept nogil:
    cdef lane_flags count = flags_of(0, 0, 0, 0)
    cdef int group
    for group in range((tree.size + 3) >> 2):
        count = count - cross(lineages, group, spread(hazard))
    return flag_total(count)


cdef inline void scan_lineages(Graft* graft, Lineages* lineages, const GeneTree* tree, bint find) noexcept nogil:
    """Set `waiting` and, if asked, find the branches that touch the joint's cluster at the new and the old age."""
    cdef double old_hazard = lineages.start[graft.joint]
    cdef lanes old = spread(old_hazard), new = spread(graft.hazard), cluster = spread(lineages.cluster[graft.joint])
    cdef lanes low = lanes_min(old, new), high = lanes_max(old, new), waiting = spread(0.0), shared
    cdef lane_flags near, targets_back = flags_of(0, 0, 0, 0)
    cdef Lineages view = lineages[0]
    cdef int word, group, groups = (tree.size + 3) >> 2, targets = 0
    cdef uint64_t found
    for word in range((groups + 15) >> 4):
        found = 0
        for group in range(16 * word, min(16 * word + 16, groups)):
            shared = lanes_min((<lanes*>view.end)[group], high) - lanes_max((<lanes*>view.entry)[group], low)
            waiting = waiting + lanes_max(shared, spread(0.0))
            if find:
                near = touch_cluster(&view, group, cluster)
                found |= <uint64_t>flag_bits(near & cross(&view, group, new)) << (4 * group & 63)
                targets_back = targets_back - (near & cross(&view, group, old))
        view.crosses[word] = found
        targets += count_bits(found)
    graft.waiting = (1 - 2 * (graft.hazard < old_hazard)) * lane_total(waiting)
    graft.targets = targets
    graft.targets_back = flag_total(targets_back) + 1


cdef inline int pick_target(
    const Graft* graft, const Lineages* lineages, const GeneTree* tree, Random* random
) noexcept nogil:
    """One of the branches that the scan found, or -1."""
    cdef int target, word = 0, wanted = random_index(random, graft.targets)
    cdef uint64_t found = lineages.crosses[0]
    if graft.targets == 0:
        return -1
    while wanted >= count_bits(found):
        wanted -= count_bits(found)
        word += 1
        found = lineages.crosses[word]
    found &= found - (wanted > 0)
    found &= found - (wanted > 1)  # most picks end here, without a branch to mispredict
    for _ in range(wanted - 2):
        found &= found - 1
    target = 64 * word + lowest_bit(found)
    target += (target == graft.joint) * (graft.sibling - target)
    return target if can_join(graft, tree, target) else -1  # hazards and ages can round differently


cdef inline void follow_graft(const Graft* graft, Lineages* lineages, int target) noexcept nogil:
    """Bring the lineages up to date with an accepted graft."""
    lineages.end[graft.sibling] = lineages.end[graft.joint]
    lineages.cluster_above[graft.sibling] = lineages.cluster_above[graft.joint]
    lineages.end[graft.joint] = lineages.end[target]
    lineages.cluster_above[graft.joint] = lineages.cluster_above[target]
    lineages.start[graft.joint] = graft.hazard
    lineages.end[graft.node] = graft.hazard
    lineages.end[target] = graft.hazard
    lineages.cluster_above[target] = lineages.cluster[graft.joint]


cdef double typical_pace(const SpeciesTree* species) noexcept nogil:
    """A rate of coalescence that sets the scale of gene moves where the data say little."""
    cdef double total = 0.0
    cdef int population
    for population in range(species.size):
        total += sqrt(species.theta[population])
    return 2 * (species.size / total) ** 2
