# A locus: its data, rates, gene tree and random stream.

cdef struct Partition:
    int sites
    int patterns
    int room  # patterns, padded to whole lanes with all-missing ones of weight 0
    int* weights
    double* multiples  # the weights again, padded
    uint8_t* cells  # (tips + 1) x room sets of bases; the last row has those that every tip allows
    SiteModel* model
    Prior* rate_prior  # ABSENT for one of the i.i.d. rates
    double rate
    double log_likelihood  # as of the end of the last pruning phase
    double proposed_log_likelihood  # under a proposed linked site model
    # Given the history, the likelihood has the factor rate ^ events x exp(-exposure x rate x tree length).
    int events
    double exposure
    # Heterozygous cells of unphased individuals, by pattern
    int phased_patterns
    int* phased_pattern
    int* first_heterozygote  # phased_patterns + 1 offsets
    int* heterozygote


cdef struct Placement:
    int node
    int population
    double age


cdef struct Locus:
    GeneTree tree
    GeneTree trial  # where an annealed move works
    Placement* mapped  # where a single map would put the nodes that it moves
    int mapped_count
    Census census
    bint census_is_stale
    bint unphased
    double crowding  # 2 / ploidy: the factor on the rate of coalescence
    double length  # of the gene tree, as of the last stretch
    double effort  # a factor on the weight of far regrafts
    int words  # of informative sites, for parsimony
    lane_flags* packed  # words x tips
    int partitions
    Partition* partition
    Random random


cdef inline bint rate_is_shared(const Partition* partition) noexcept nogil:
    return partition.rate_prior.family == ABSENT


cdef inline bint rate_is_free(const Partition* partition) noexcept nogil:
    return partition.rate_prior.family != FIXED


cdef inline double event_rate(const Locus* locus) noexcept nogil:
    """Events per unit of depth along a branch, over all sites."""
    cdef double total = 0.0
    cdef int i
    for i in range(locus.partitions):
        total += locus.partition[i].exposure * locus.partition[i].rate
    return total


cdef inline double partition_length(
    const Partition* partition, const GeneTree* tree, const SpeciesTree* species, int node
) noexcept nogil:
    """A branch's expected substitutions per site, which rounding cannot make negative."""
    return max(branch_length(tree, species, node), 0) * partition.rate


cdef inline size_t message_size(const Partition* partition) noexcept nogil:
    """Doubles in one node's partial likelihoods, which end with a log scale factor for each pattern."""
    return <size_t>partition.room * (4 * partition.model.categories + 1)


cdef inline void refresh_census(Locus* locus, const SpeciesTree* species) noexcept nogil:
    if locus.census_is_stale:
        take_census(&locus.census, &locus.tree, species)
        locus.census_is_stale = False


cdef double coalescent_log_density(Locus* locus, const SpeciesTree* species) noexcept nogil:
    """The species tree's hazards must be current."""
    cdef const Census* census = &locus.census
    cdef const GeneTree* tree = &locus.tree
    cdef double hazard, waiting = 0.0
    cdef LogSum rates
    cdef int i, node, population, leaving
    refresh_census(locus, species)
    log_clear(&rates)
    for population in range(species.root):
        leaving = census.leaving[population]
        hazard = species.hazard[species.parent[population]] - species.hazard[population]
        waiting += 0.5 * leaving * (leaving - 1) * hazard
    for i in range(tree.tips - 1):
        node = census.nodes[i]
        population = tree.population[node]
        leaving = census.leaving[population] + census.first[population + 1] - i - 1
        waiting += leaving * (node_hazard(tree, species, node) - species.hazard[population])
        log_add(&rates, locus.crowding * pace_at(species, population, tree.age[node]), 1)
    return log_value(&rates) - locus.crowding * waiting
