# The parts of the posterior density, computed whole, for the logs and the checks.

cdef void add_coalescent(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    chain.blocks[block].total += coalescent_log_density(locus, &chain.species)


cdef double coalescent_total(Chain* chain) noexcept nogil:
    species_hazards(&chain.species)
    return for_each_locus(chain, add_coalescent)


cdef double parameters_log_prior(const Chain* chain) noexcept nogil:
    """Of everything but the gene trees."""
    cdef double total = species_log_prior(&chain.prior, &chain.species)
    cdef int i
    for i in range(chain.partition_count):
        total += rate_log_prior(chain.partitions + i, &chain.species)
    for i in range(chain.model_count):
        total += site_log_prior(chain.models + i)
    return total


cdef double likelihood_total(const Chain* chain) noexcept nogil:
    """Right between rounds only."""
    cdef double total = 0.0
    cdef int i
    for i in range(chain.partition_count):
        total += chain.partitions[i].log_likelihood
    return total
