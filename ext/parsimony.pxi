# Fitch's parsimony, as a cheap guide to where a cut subtree could hang.
#
# Informative sites go 64 to a word, and a node's sets of bases are four such words, one for each base. The guide
# depends only on the subtree and on the tree without it, so it is the same on the way back.

cdef enum:
    MOST_COPIES = 4  # of one pattern, which bounds the cost by that of pruning
    MOST_CLASHES = 12  # beyond the fewest; more make no difference
    NOWHERE = 1000000000  # the cost of a branch in the subtree itself

cdef double PENALTIES[<int>MOST_CLASHES + 1]  # what further substitutions do to the likelihood, at the most
PENALTIES = [0.06 ** clashes for clashes in range(<int>MOST_CLASHES + 1)]


cdef struct Guide:
    # By branch, for hanging the subtree there. A site clashes if that takes one more substitution.
    double* weight
    long long* clashes  # a hash of those sites. Branches where they differ are rivals, which count moves cannot reach.
    int* cost  # their number
    double* chances  # of the proposal in hand
    lane_flags* below
    lane_flags* above
    int* order  # the inner nodes, children first


cdef bint is_informative(const Partition* partition, int tips, int pattern) noexcept nogil:
    cdef int seen[16]
    cdef int tip
    memset(seen, 0, sizeof(seen))
    for tip in range(tips):
        seen[partition.cells[<size_t>tip * partition.room + pattern]] += 1
    return (seen[1] > 1) + (seen[2] > 1) + (seen[4] > 1) + (seen[8] > 1) > 1


cdef int pack_sites(Locus* locus) noexcept nogil:
    """Fill `packed`, if there is room for it yet, and return the number of words that it takes."""
    cdef const Partition* partition
    cdef uint64_t* words
    cdef uint64_t cell
    cdef int i, pattern, copies, tip, base, site = 0, tips = locus.tree.tips
    memset(locus.packed, 255, <size_t>locus.words * tips * sizeof(lane_flags))
    for i in range(locus.partitions):
        partition = locus.partition + i
        for pattern in range(partition.patterns):
            copies = min(partition.weights[pattern], <int>MOST_COPIES) * is_informative(partition, tips, pattern)
            for _ in range(copies):
                for tip in range(tips if locus.words else 0):
                    words = <uint64_t*>(locus.packed + <size_t>(site >> 6) * tips + tip)
                    cell = ~partition.cells[<size_t>tip * partition.room + pattern]
                    for base in range(4):
                        words[base] ^= (cell >> base & 1) << (site & 63)
                site += 1
    return (site + 63) >> 6


cdef inline lane_flags fitch(lane_flags one, lane_flags other) noexcept nogil:
    return (one & other) | ((one | other) & ~any_lane(one & other))


cdef void order_guide(Guide* self, const GeneTree* tree) noexcept nogil:
    cdef int i, inner = 0
    children_first(tree.left, tree.right, tree.root, tree.tips, self.order)
    for i in range(tree.size):
        self.order[inner] = self.order[i]
        inner += self.order[i] >= tree.tips


cdef inline void survey_word(Guide guide, GeneTree tree, const lane_flags* tips, int cut) noexcept nogil:
    """Add the clashes of 64 sites. The subtree is taken out by letting it allow every base."""
    cdef lane_flags own = flags_of(0, 0, 0, 0), anything = ~own
    cdef uint64_t clashes
    cdef int i, node
    memcpy(guide.below, tips, tree.tips * sizeof(lane_flags))
    if cut < tree.tips:
        own, guide.below[cut] = guide.below[cut], anything
    for i in range(tree.tips - 1):
        node = guide.order[i]
        guide.below[node] = fitch(guide.below[tree.left[node]], guide.below[tree.right[node]])
        if node == cut:
            own, guide.below[cut] = guide.below[cut], anything
    guide.above[tree.root] = anything
    for i in range(tree.tips - 2, -1, -1):
        node = guide.order[i]
        guide.above[tree.left[node]] = fitch(guide.above[node], guide.below[tree.right[node]])
        guide.above[tree.right[node]] = fitch(guide.above[node], guide.below[tree.left[node]])
    for node in range(tree.size):
        clashes = ~first_flag(any_lane(fitch(guide.above[node], guide.below[node]) & own))
        guide.cost[node] += count_bits(clashes)
        guide.clashes[node] = <uint64_t>guide.clashes[node] * 0x9E3779B97F4A7C15ULL + clashes


cdef void rule_out(Guide* self, const GeneTree* tree, int node) noexcept nogil:
    self.cost[node] = <int>NOWHERE
    if node >= tree.tips:
        rule_out(self, tree, tree.left[node])
        rule_out(self, tree, tree.right[node])


cdef void survey(Guide* self, const Locus* locus, int cut) noexcept nogil:
    """Weigh every branch as a place for the subtree of `cut`. The order must be current."""
    cdef int word, node, least = <int>NOWHERE, size = locus.tree.size
    memset(self.cost, 0, size * sizeof(int))
    memset(self.clashes, 0, size * sizeof(long long))
    for word in range(locus.words):
        survey_word(self[0], locus.tree, locus.packed + <size_t>word * locus.tree.tips, cut)
    rule_out(self, &locus.tree, cut)
    for node in range(size):
        least = min(least, self.cost[node])
    for node in range(size):
        self.weight[node] = PENALTIES[min(self.cost[node] - least, <int>MOST_CLASHES)] * (self.cost[node] < NOWHERE)
    for node in range(size, padded(size)):
        self.weight[node] = 0.0


cdef inline double weigh_rivals(
    const Guide* self, int size, int branch, const Lineages* lineages, double hazard
) noexcept nogil:
    """Give a branch's rivals their weights as chances, and return the total. With lineages, only those at a hazard."""
    cdef long long own = self.clashes[branch]
    cdef lane_flags rivals
    cdef lanes total = spread(0.0)
    cdef int group
    for group in range((size + 3) >> 2):
        rivals = ~flags_equal((<lane_flags*>self.clashes)[group], flags_of(own, own, own, own))
        if lineages:
            rivals = rivals & cross(lineages, group, spread(hazard))
        (<lanes*>self.chances)[group] = lanes_where(rivals, (<lanes*>self.weight)[group])
        total = total + (<lanes*>self.chances)[group]
    return lane_total(total)


cdef inline int pick_rival(const Guide* self, int size, double total, Random* random) noexcept nogil:
    """By the chances, or -1."""
    cdef int branch = categorical(random, self.chances, size) if total > 0 else 0
    return branch if self.chances[branch] > 0 else -1
