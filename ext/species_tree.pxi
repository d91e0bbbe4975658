# The species tree with everything that belongs to all loci, as a value that can be copied and proposed.
#
# Tips are nodes 0 to tips - 1 and the root is always the last node. A population is named by the node at its young
# end. Two coordinates run along every path from a tip to beyond the root, and agree where paths have joined:
#   hazard: the integral of 2 / theta, in which two autosomal lineages coalesce at rate 1
#   depth:  the integral of the clock rate, in which gene branches are measured

cpdef enum Hyper:
    BIRTH
    DEATH_RATIO
    MEAN_THETA
    SD_OF_CLOCK
    SD_OF_RATES
    TIME  # the clock rate, or else the age of the first calibrated node
    HYPERS


cpdef enum SizeModel:
    CONSTANT
    SHARED
    LINEAR


cdef struct SpeciesTree:
    int tips
    int size
    int root
    bint relaxed
    double hyper[<int>HYPERS]
    double root_span  # the root population's unit of relative place
    double rate_factor  # what the free locus rates are yet to be multiplied by
    # One allocation of doubles, from `age`; the first 4 * size are the state
    double* age
    double* theta  # at the young end; the old ends follow, so that index size + i is old_theta[i]
    double* old_theta
    double* clock
    double* span  # the population's duration
    double* depth  # at the young end
    double* hazard  # at the young end
    double* pace  # 2 / theta at the young end
    double* growth  # theta is multiplied by 1 + growth * (time since the young end)
    double* end  # the parent's age; infinite for the root
    # One allocation of ints, from `parent`
    int* parent
    int* left
    int* right
    int* order  # children before parents
    int* rank  # the place in `order`
    int* clade_size
    double* join  # size x size: the hazard at the common ancestor of two populations


cdef int species_allocate(SpeciesTree* tree, Arena arena, int tips, bint relaxed) except -1:
    cdef int size = 2 * tips - 1
    tree.tips = tips
    tree.size = size
    tree.root = size - 1
    tree.relaxed = relaxed
    tree.root_span = 1.0
    tree.rate_factor = 1.0
    tree.age = arena.doubles(10 * size)
    tree.theta = tree.age + size
    tree.old_theta = tree.age + 2 * size
    tree.clock = tree.age + 3 * size
    tree.span = tree.age + 4 * size
    tree.depth = tree.age + 5 * size
    tree.hazard = tree.age + 6 * size
    tree.pace = tree.age + 7 * size
    tree.growth = tree.age + 8 * size
    tree.end = tree.age + 9 * size
    tree.parent = arena.ints(6 * size)
    tree.left = tree.parent + size
    tree.right = tree.parent + 2 * size
    tree.order = tree.parent + 3 * size
    tree.rank = tree.parent + 4 * size
    tree.clade_size = tree.parent + 5 * size
    tree.join = arena.doubles(size * size)
    return 0


cdef inline void species_copy_values(SpeciesTree* tree, const SpeciesTree* source) noexcept nogil:
    """Copy the state into a tree that has the same topology."""
    memcpy(tree.hyper, source.hyper, sizeof(source.hyper))
    tree.root_span = source.root_span
    tree.rate_factor = source.rate_factor
    memcpy(tree.age, source.age, 6 * source.size * sizeof(double))


cdef inline void species_copy(SpeciesTree* tree, const SpeciesTree* source) noexcept nogil:
    species_copy_values(tree, source)
    memcpy(tree.parent, source.parent, 6 * source.size * sizeof(int))


cdef inline void species_swap(SpeciesTree* one, SpeciesTree* other) noexcept nogil:
    one[0], other[0] = other[0], one[0]


cdef void children_first(const int* left, const int* right, int root, int tips, int* order) noexcept nogil:
    """List the nodes of a species or gene tree so that each comes after its children."""
    cdef int i, node, free = 2 * tips - 2
    order[free] = root
    for i in range(free, -1, -1):
        node = order[i]
        if node >= tips:
            order[free - 1] = left[node]
            order[free - 2] = right[node]
            free -= 2


cdef void species_arrange(SpeciesTree* tree) noexcept nogil:
    """Derive all that follows from `parent`."""
    cdef int i, node
    for node in range(tree.size):
        tree.left[node] = -1
        tree.right[node] = -1
        tree.clade_size[node] = node < tree.tips
    for node in range(tree.root):
        if tree.left[tree.parent[node]] < 0:
            tree.left[tree.parent[node]] = node
        else:
            tree.right[tree.parent[node]] = node
    children_first(tree.left, tree.right, tree.root, tree.tips, tree.order)
    for i in range(tree.size):
        node = tree.order[i]
        tree.rank[node] = i
        if node != tree.root:
            tree.clade_size[tree.parent[node]] += tree.clade_size[node]


cdef inline int species_sibling(const SpeciesTree* tree, int node) noexcept nogil:
    return tree.left[tree.parent[node]] + tree.right[tree.parent[node]] - node


cdef inline double oldest_child(const SpeciesTree* tree, int node) noexcept nogil:
    return max(tree.age[tree.left[node]], tree.age[tree.right[node]])


cdef inline int common_ancestor(const SpeciesTree* tree, int one, int other) noexcept nogil:
    while one != other:
        if tree.rank[one] < tree.rank[other]:
            one = tree.parent[one]
        else:
            other = tree.parent[other]
    return one


cdef bint species_measure(SpeciesTree* tree) noexcept nogil:
    """Derive spans and depths. False if a node is not younger than its parent."""
    cdef int i, node
    cdef bint ordered = True
    for node in range(tree.root):
        tree.span[node] = tree.age[tree.parent[node]] - tree.age[node]
        ordered &= tree.span[node] > 0
    tree.span[tree.root] = tree.root_span
    if tree.relaxed:
        tree.depth[tree.root] = 0.0
        for i in range(tree.size - 2, -1, -1):
            node = tree.order[i]
            tree.depth[node] = tree.depth[tree.parent[node]] - tree.span[node] * tree.clock[node]
    else:
        memcpy(tree.depth, tree.age, tree.size * sizeof(double))
    return ordered


cdef void derive_thetas(SpeciesTree* tree, SizeModel sizes) noexcept nogil:
    """Set the thetas that follow from others."""
    cdef int node
    if sizes == LINEAR:
        for node in range(tree.tips, tree.size):
            tree.theta[node] = tree.old_theta[tree.left[node]] + tree.old_theta[tree.right[node]]
        tree.old_theta[tree.root] = tree.theta[tree.root]
        return
    if sizes == SHARED:
        for node in range(tree.root):
            tree.theta[node] = tree.theta[tree.root]
    memcpy(tree.old_theta, tree.theta, tree.size * sizeof(double))


cdef inline double hazard_gained(double pace, double growth, double time) noexcept nogil:
    return pace * time if growth == 0 else pace * log1p(growth * time) / growth


cdef void species_hazards(SpeciesTree* tree) noexcept nogil:
    """Derive the hazard coordinate of a measured tree."""
    cdef int i, node
    for node in range(tree.size):
        tree.pace[node] = 2 / tree.theta[node]
        tree.growth[node] = (tree.old_theta[node] - tree.theta[node]) / (tree.theta[node] * tree.span[node])
    tree.hazard[tree.root] = 0.0
    tree.end[tree.root] = INFINITY
    for i in range(tree.size - 2, -1, -1):
        node = tree.order[i]
        tree.end[node] = tree.age[tree.parent[node]]
        tree.hazard[node] = tree.hazard[tree.parent[node]]
        tree.hazard[node] -= hazard_gained(tree.pace[node], tree.growth[node], tree.span[node])


cdef bint species_derive(SpeciesTree* tree, SizeModel sizes) noexcept nogil:
    """Everything but `join`, from the state alone. False if the ages are out of order."""
    species_arrange(tree)
    if not species_measure(tree):
        return False
    derive_thetas(tree, sizes)
    species_hazards(tree)
    return True


cdef void species_joins(SpeciesTree* tree) noexcept nogil:
    """Fill `join`, which gene moves need, from the hazards."""
    cdef int i, j, node, other
    cdef double* row
    memset(tree.join + tree.root * tree.size, 0, tree.size * sizeof(double))
    for i in range(tree.size - 2, -1, -1):
        node = tree.order[i]
        row = tree.join + node * tree.size
        memcpy(row, tree.join + tree.parent[node] * tree.size, tree.size * sizeof(double))
        row[node] = tree.hazard[node]
        if node >= tree.tips:
            for j in range(i - 1, -1, -1):
                other = tree.order[j]
                row[other] = row[tree.parent[other]]


cdef inline int population_at(const SpeciesTree* tree, int population, double age) noexcept nogil:
    """Where a lineage that is in `population` will be at an older age."""
    while age >= tree.end[population]:
        population = tree.parent[population]
    return population


cdef inline int population_at_hazard(const SpeciesTree* tree, int population, double hazard) noexcept nogil:
    while population != tree.root and hazard >= tree.hazard[tree.parent[population]]:
        population = tree.parent[population]
    return population


cdef inline double hazard_at(const SpeciesTree* tree, int population, double age) noexcept nogil:
    cdef double time = age - tree.age[population]
    return tree.hazard[population] + hazard_gained(tree.pace[population], tree.growth[population], time)


cdef inline double age_at_hazard(const SpeciesTree* tree, int population, double hazard) noexcept nogil:
    cdef double time = 0.5 * (hazard - tree.hazard[population]) * tree.theta[population]
    cdef double growth = tree.growth[population]
    return tree.age[population] + (time if growth == 0 else expm1(growth * time) / growth)


cdef inline double pace_at(const SpeciesTree* tree, int population, double age) noexcept nogil:
    if tree.growth[population] == 0:
        return tree.pace[population]
    return tree.pace[population] / (1 + tree.growth[population] * (age - tree.age[population]))


cdef inline double depth_at(const SpeciesTree* tree, int population, double age) noexcept nogil:
    if tree.relaxed:
        return tree.depth[population] + (age - tree.age[population]) * tree.clock[population]
    return age


cdef inline double species_length(const SpeciesTree* tree) noexcept nogil:
    cdef double total = 0.0
    cdef int node
    for node in range(tree.root):
        total += tree.span[node]
    return total
