# Where effort goes. Warm-up finds which divergences mix slowly, and names each by a pair of species, which means the
# same in every topology. Moves are proposed near a node in proportion to its focus.

cdef struct Focus:
    int* pairs  # two species for each inner node of the tree that they were chosen on
    double* weights  # by pair, up to 1
    double* tips  # by species: for the youngest gene nodes, which matter only to its theta
    double least  # for a node that no pair parts at
    bint on_genes
    double* nodes  # on the present tree
    double* populations  # the greater of the nodes at a population's two ends; for a species, at age 0
    double* slopes  # by population: a species' focus rises with age to that of the node above it


cdef void focus_nodes(const Focus* focus, const SpeciesTree* tree, double* nodes) noexcept nogil:
    cdef int i, node
    for node in range(tree.size):
        nodes[node] = focus.least
    for i in range(tree.tips - 1):
        node = common_ancestor(tree, focus.pairs[2 * i], focus.pairs[2 * i + 1])
        nodes[node] = max(nodes[node], focus.weights[i])


cdef void refocus(Focus* focus, const SpeciesTree* tree) noexcept nogil:
    cdef int node
    focus_nodes(focus, tree, focus.nodes)
    for node in range(tree.tips):
        focus.populations[node] = min(focus.tips[node], focus.nodes[tree.parent[node]])
        focus.slopes[node] = (focus.nodes[tree.parent[node]] - focus.populations[node]) / tree.span[node]
    for node in range(tree.tips, tree.root):
        focus.populations[node] = max(focus.nodes[node], focus.nodes[tree.parent[node]])
    focus.populations[tree.root] = focus.nodes[tree.root]


cdef inline double focus_at(const Focus* focus, int population, double age) noexcept nogil:
    """The chance that a gene node there is proposed."""
    return focus.populations[population] + focus.slopes[population] * age
