# A chain's whole state, and how work on loci is divided.
#
# Loci are cut into blocks by their size alone. Every locus has its own random stream, and sums over blocks are taken in
# order, so results do not depend on the number of threads.

from cython.parallel cimport prange, threadid


cdef struct Workspace:
    # One thread's scratch.
    Lineages lineages[<int>ABREAST]
    Pruner pruner
    Guide guide
    Historian historian
    Mapper mapper
    double* doubles
    int* ints
    Counter counters[<int>KINDS]
    char apart[64]  # keeps neighbours off one cache line


cdef struct Block:
    int first
    int last
    double total  # of the task in hand
    char apart[48]


cdef struct Chain:
    SpeciesPrior prior
    SpeciesTree species
    SpeciesTree proposal
    SpeciesTree unstretched
    double pace  # typical, of `species`
    Stretcher stretcher
    Path path
    Focus focus
    Random random
    int locus_count
    Locus* loci
    int partition_count
    Partition* partitions
    double* held_rates
    int model_count
    SiteModel* models
    SiteModel* proposed_models
    double* model_ratios
    int linked_targets[<int>KINDS]  # the most values that a kind of move acts on in one linked model
    int block_count
    Block* blocks
    Tally* tallies  # by block
    int threads
    Workspace* workspaces
    Operator* operators
    Operator* node_operators  # for each inner node a factor on the step of STRETCH, then of PAIR_STRETCH
    Counter* node_counters
    Tuner tuner
    int cycles  # of the count phase in a round
    bint genes_summed_out  # in this round, which then ends by drawing them
    int annealing_steps
    bint debug
    const char* fault  # what the checks found wrong


ctypedef void (*Task)(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil


cdef inline void run_block(Chain* chain, Task task, int block, Workspace* space) noexcept nogil:
    cdef int i
    chain.blocks[block].total = 0.0
    for i in range(chain.blocks[block].first, chain.blocks[block].last):
        task(chain, block, chain.loci + i, space)


cdef double for_each_locus(Chain* chain, Task task) noexcept nogil:
    """Run a task on every locus, and return what it added to the blocks' totals."""
    cdef double total = 0.0
    cdef int block
    if chain.threads > 1:
        for block in prange(chain.block_count, num_threads=chain.threads, schedule="static"):
            run_block(chain, task, block, chain.workspaces + threadid())
    else:
        for block in range(chain.block_count):
            run_block(chain, task, block, chain.workspaces)
    for block in range(chain.block_count):
        total += chain.blocks[block].total
    return total


cdef void prepare_gene_moves(Chain* chain) noexcept nogil:
    species_hazards(&chain.species)
    species_joins(&chain.species)
    refocus(&chain.focus, &chain.species)
    chain.pace = typical_pace(&chain.species)
