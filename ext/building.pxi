# Builds a Chain from the arrays and numbers that starbeast_py.sampler.encoding makes.

cdef enum:
    MOST_BLOCKS = 64
    BLOCK_NODES = 500  # gene nodes that make a block worth its own tally
    BLOCK_LOCI = 8  # and loci that make it worth moving abreast, up to three times those nodes
    MOST_STAGES = 129


cdef int build_prior(Chain* chain, Arena arena, dict spec) except -1:
    cdef SpeciesPrior* prior = &chain.prior
    cdef int entry, entries = 2 * chain.species.size
    prior.tree = spec["tree"]
    prior.sizes = spec["sizes"]
    prior.topology_held = spec["topology_held"]
    prior.ages_held = spec["ages_held"]
    prior.hyper = read_priors(arena, spec["hyper"])
    prior.root = read_priors(arena, spec["root"])
    prior.theta = read_priors(arena, spec["theta"])
    prior.follows_mean = <int*>arena.copy(spec["follows_mean"], np.intc)
    prior.free_theta = arena.ints(entries)
    for entry in range(entries):
        if is_free(prior.theta + entry):
            prior.free_theta[prior.free_thetas] = entry
            prior.free_thetas += 1
    prior.constraints = read_clades(arena, spec["constraints"])
    prior.calibrated = read_clades(arena, spec["calibrated"])
    prior.calibration = read_priors(arena, spec["calibration"])
    prior.time_is_age = spec["time_is_age"]
    if spec["anchor"] is not None:
        prior.anchor = &chain.partitions[<int>spec["anchor"]].rate
        prior.anchor_is_free = rate_is_free(chain.partitions + <int>spec["anchor"])
    return 0


cdef int build_models(Chain* chain, Arena arena, list specs) except -1:
    cdef SiteModel* model
    cdef int i
    chain.model_count = len(specs)
    chain.models = <SiteModel*>arena.take(len(specs) * sizeof(SiteModel))
    chain.proposed_models = <SiteModel*>arena.take(len(specs) * sizeof(SiteModel))
    chain.model_ratios = arena.doubles(len(specs))
    for i, spec in enumerate(specs):
        model = chain.models + i
        model.kind = spec["kind"]
        model.categories = spec["categories"]
        model.linked = spec["linked"]
        model.priors = read_priors(arena, spec["priors"])
        model.sites = sum(spec["bases"])
        model.variable_sites = spec["variable_sites"]
        model.bases = spec["bases"]
        if not 1 <= model.categories <= <int>MOST_CATEGORIES:
            raise ValueError(f"{model.categories} gamma categories")
    return 0


cdef int build_partition(Partition* partition, Arena arena, SiteModel* models, dict spec) except -1:
    cdef int i
    cells, weights = spec["cells"], spec["weights"]
    partition.sites = weights.sum()
    partition.patterns = len(weights)
    partition.room = padded(partition.patterns)
    partition.weights = <int*>arena.copy(weights, np.intc)
    partition.multiples = arena.doubles(partition.room)
    for i in range(partition.patterns):
        partition.multiples[i] = partition.weights[i]
    rows = np.full((len(cells) + 1, partition.room), 15, np.uint8)
    rows[: len(cells), : partition.patterns] = cells
    rows[len(cells)] = np.bitwise_and.reduce(rows)
    partition.cells = <uint8_t*>arena.copy(rows, np.uint8)
    partition.model = models + <int>spec["model"]
    partition.rate_prior = read_priors(arena, spec["rate_prior"])
    if spec["heterozygous"] is not None:
        patterns, individuals = np.nonzero(spec["heterozygous"].T)
        phased, first = np.unique(patterns, return_index=True)
        partition.phased_patterns = len(phased)
        partition.phased_pattern = <int*>arena.copy(phased, np.intc)
        partition.first_heterozygote = <int*>arena.copy(np.append(first, len(patterns)), np.intc)
        partition.heterozygote = <int*>arena.copy(individuals, np.intc)
    return 0


cdef int build_loci(Chain* chain, Arena arena, list specs) except -1:
    cdef Locus* locus
    cdef Partition* partition
    cdef int i, tip, words, populations = chain.species.size
    chain.locus_count = len(specs)
    chain.loci = <Locus*>arena.take(len(specs) * sizeof(Locus))
    chain.partition_count = sum([len(spec["partitions"]) for spec in specs])
    chain.partitions = partition = <Partition*>arena.take(chain.partition_count * sizeof(Partition))
    chain.held_rates = arena.doubles(chain.partition_count)
    for i, spec in enumerate(specs):
        locus = chain.loci + i
        gene_allocate(&locus.tree, arena, len(spec["species"]))
        gene_allocate(&locus.trial, arena, len(spec["species"]))
        locus.mapped = <Placement*>arena.take(locus.tree.tips * sizeof(Placement))
        locus.census.sampled = arena.ints(3 * populations + locus.tree.tips)
        locus.census.leaving = locus.census.sampled + populations
        locus.census.first = locus.census.leaving + populations
        locus.census.nodes = locus.census.first + populations + 1
        for tip, species in enumerate(spec["species"]):
            locus.tree.population[tip] = species
            locus.census.sampled[<int>species] += 1
        locus.effort = 1.0
        locus.unphased = spec["unphased"]
        locus.crowding = 2.0 / spec["ploidy"]
        locus.partitions = len(spec["partitions"])
        locus.partition = partition
        for part in spec["partitions"]:
            build_partition(partition, arena, chain.models, part)
            partition += 1
        words = pack_sites(locus)
        locus.packed = <lane_flags*>arena.take(words * locus.tree.tips * sizeof(lane_flags))
        locus.words = words
        pack_sites(locus)
    return 0


cdef int build_blocks(Chain* chain, Arena arena) except -1:
    """Cut the loci into runs of about equal size, in a number that common thread counts divide."""
    cdef int i
    ends = np.cumsum([0] + [chain.loci[i].tree.size for i in range(chain.locus_count)])
    nodes = int(ends[chain.locus_count])
    size = min(max(<int>BLOCK_LOCI * nodes // max(chain.locus_count, 1), <int>BLOCK_NODES), 3 * <int>BLOCK_NODES)
    wanted = 1 << max(min(nodes // size, <int>MOST_BLOCKS).bit_length() - 1, 0)
    cuts = np.unique(np.searchsorted(ends, np.linspace(0, nodes, wanted + 1)))
    chain.block_count = len(cuts) - 1
    chain.blocks = <Block*>arena.take(chain.block_count * sizeof(Block))
    chain.tallies = <Tally*>arena.take(chain.block_count * sizeof(Tally))
    for i in range(chain.block_count):
        chain.blocks[i].first = cuts[i]
        chain.blocks[i].last = cuts[i + 1]
        tally_allocate(chain.tallies + i, arena, chain.species.size, 2 * (ends[cuts[i + 1]] - ends[cuts[i]]))
    tally_allocate(&chain.stretcher.tally, arena, chain.species.size, 0)
    groups = min(2 * nodes, chain.species.size ** 2)
    room = 2 * nodes + LANES * groups
    chain.stretcher.groups = <Group*>arena.take(groups * sizeof(Group))
    chain.stretcher.terms = Terms(arena.doubles(room), arena.doubles(room), arena.doubles(room))
    return 0


cdef int build_species_movers(Chain* chain, Arena arena) except -1:
    cdef Stretcher* stretcher = &chain.stretcher
    cdef Path* path = &chain.path
    cdef int i, size = chain.species.size
    stretcher.prior = path.prior = &chain.prior
    stretcher.random = path.random = &chain.random
    stretcher.tree = &chain.species
    stretcher.proposal = &chain.proposal
    stretcher.sorter = arena.ints(size * size)
    stretcher.moved = <uint8_t*>arena.take(size)
    stretcher.resized = <uint8_t*>arena.take(size)
    stretcher.own_rates = <Partition**>arena.take(chain.partition_count * sizeof(Partition*))
    for i in range(chain.partition_count):
        if is_free(chain.partitions[i].rate_prior):
            stretcher.own_rates[stretcher.own_rate_count] = chain.partitions + i
            stretcher.own_rate_count += 1
    path.room = min(max(4000000 // (size * size), 3), <int>MOST_STAGES)  # each stage has a table of joins
    path.stages = <Stage*>arena.take(path.room * sizeof(Stage))
    for i in range(path.room):
        stage_allocate(path.stages + i, arena, chain.species.tips, chain.species.relaxed)
    path.window.members = arena.ints(size)
    path.window.inside = <uint8_t*>arena.take(size)
    path.chances = arena.doubles(size)
    path.focus = &chain.focus
    chain.focus = Focus(
        arena.ints(size), arena.doubles(size), arena.doubles(size), 1.0, False, arena.doubles(size),
        arena.doubles(size), arena.doubles(size),
    )
    chain.node_counters = <Counter*>arena.take(size * sizeof(Counter))
    return 0


cdef int build_workspace(Workspace* space, const Chain* chain, Arena arena) except -1:
    """With room for the largest locus in every respect."""
    cdef size_t nodes = 4, store = 0, sites = 0, sides = 0, cells = 0, courses = 0, doubles, patterns
    cdef const Locus* locus
    cdef int i, j, populations = chain.species.size
    for i in range(chain.locus_count):
        locus = chain.loci + i
        doubles = patterns = 0
        for j in range(locus.partitions):
            doubles += 2 * locus.tree.size * message_size(locus.partition + j)
            patterns += locus.partition[j].room
            courses = max(courses, <size_t>locus.tree.size * locus.partition[j].model.categories)
        nodes = max(nodes, <size_t>padded(locus.tree.size))
        store = max(store, doubles)
        sites = max(sites, patterns)
        sides = max(sides, <size_t>locus.partitions * locus.tree.size)
        cells = max(cells, patterns * locus.tree.size)
    for i in range(<int>ABREAST):
        space.lineages[i] = Lineages(
            arena.doubles(nodes), arena.doubles(nodes), arena.doubles(nodes), arena.doubles(nodes),
            arena.doubles(nodes), <uint64_t*>arena.doubles(nodes),
        )
    space.pruner = Pruner(
        arena.doubles(store), arena.doubles(sites), <uint8_t*>arena.take(sides),
        <Messages*>arena.take(sides * sizeof(Messages)), <uint8_t*>arena.take(nodes), arena.ints(nodes), 0,
        arena.ints(nodes), 0,
    )
    space.guide = Guide(
        arena.doubles(nodes), <long long*>arena.doubles(nodes), arena.ints(nodes), arena.doubles(nodes),
        <lane_flags*>arena.doubles(LANES * nodes), <lane_flags*>arena.doubles(LANES * nodes), arena.ints(nodes),
    )
    space.historian.courses = <Course*>arena.take(courses * sizeof(Course))
    space.historian.allowed = <uint8_t*>arena.take(cells)
    space.historian.messages = <const double**>arena.take(nodes * sizeof(double*))
    space.mapper = Mapper(
        &chain.path.window, 0, arena.ints(nodes), arena.ints(populations), arena.ints(populations),
        arena.ints(populations), arena.doubles(nodes), arena.doubles(nodes), 0,
    )
    space.doubles = arena.doubles(max(nodes, sites))
    space.ints = arena.ints(sites)
    return 0


cdef void count_targets(Chain* chain) noexcept nogil:
    """How many things each move acts on. A move with none does not apply."""
    cdef const SpeciesPrior* prior = &chain.prior
    cdef Operator* moves = chain.operators
    cdef bint root_moves = not prior.ages_held and prior.root.family != FIXED
    cdef bint relaxed = chain.species.relaxed, has_loci = chain.locus_count > 0
    cdef int i, kind, conjugate = 0, shared_rates = 0, tips = chain.species.tips
    cdef int ages = 0 if prior.ages_held else tips - 2 + root_moves
    moves[<int>GENE_REROOT].targets = chain.locus_count
    for i in range(chain.locus_count):
        moves[<int>GENE_REGRAFT].targets += chain.loci[i].tree.size - 1
        moves[<int>GUIDED_REGRAFT].targets += (chain.loci[i].tree.size - 1) * (chain.loci[i].words > 0)
        moves[<int>TIP_SWAP].targets += chain.loci[i].tree.tips // 2 * chain.loci[i].unphased
    moves[<int>GENE_DRAW].targets = moves[<int>GENE_REGRAFT].targets
    moves[<int>LIFTING_REGRAFT].targets = moves[<int>GUIDED_REGRAFT].targets
    for i in range(chain.partition_count):
        moves[<int>LOCUS_RATE].targets += rate_is_free(chain.partitions + i)
        moves[<int>PHASE].targets += chain.partitions[i].phased_patterns
        moves[<int>REPHASE].targets += chain.partitions[i].phased_patterns
        shared_rates += rate_is_shared(chain.partitions + i)
        if chain.partitions[i].sites:
            moves[<int>SUBTREE_SLIDE].targets = moves[<int>WILSON_BALDING].targets = moves[<int>GENE_REGRAFT].targets
    if not (moves[<int>SUBTREE_SLIDE].targets or prior.ages_held):
        moves[<int>COALESCENT_DRAW].targets = chain.locus_count
    for i in range(chain.model_count):
        for kind in range(<int>EXCHANGEABILITY, <int>PHASE):
            moves[kind].targets += site_targets(chain.models + i, <Kind>kind)
            if chain.models[i].linked:
                chain.linked_targets[kind] = max(chain.linked_targets[kind], site_targets(chain.models + i, <Kind>kind))
    for i in range(prior.free_thetas):
        conjugate += is_conjugate(prior, prior.free_theta[i])
    moves[<int>THETA_GIBBS].targets = conjugate > 0
    moves[<int>THETA_SCALE].targets = prior.free_thetas if conjugate < prior.free_thetas else 0
    moves[<int>THETA_MEAN].targets = is_free(prior.hyper + <int>MEAN_THETA)
    moves[<int>STRETCH].targets = ages
    moves[<int>ROOT_STRETCH].targets = moves[<int>TREE_SCALE].targets = root_moves
    moves[<int>ROOT_COALESCENCE].targets = has_loci
    moves[<int>ROOT_EXCHANGE].targets = has_loci and root_moves
    moves[<int>PAIR_STRETCH].targets = (tips - 2) * root_moves
    moves[<int>UP_DOWN].targets = root_moves and moves[<int>LOCUS_RATE].targets > 0
    moves[<int>BIRTH_RATE].targets = is_free(prior.hyper + <int>BIRTH)
    moves[<int>TURNOVER].targets = is_free(prior.hyper + <int>DEATH_RATIO)
    moves[<int>TIME_SCALE].targets = is_free(prior.hyper + <int>TIME)
    moves[<int>BRANCH_RATE].targets = chain.species.size * relaxed
    moves[<int>CONSTANT_DISTANCE].targets = ages * relaxed
    moves[<int>CLOCK_UP_DOWN].targets = root_moves and relaxed
    moves[<int>CLOCK_SD].targets = moves[<int>CLOCK_SPREAD].targets = is_free(prior.hyper + <int>SD_OF_CLOCK)
    moves[<int>RATE_SD].targets = is_free(prior.hyper + <int>SD_OF_RATES)
    moves[<int>RATE_SPREAD].targets = moves[<int>RATE_SD].targets and shared_rates > 0
    moves[<int>AGE_MAP].targets = ages * has_loci
    moves[<int>INTERCHANGE].targets = 0 if prior.topology_held else tips - 2
    moves[<int>ANNEALED_INTERCHANGE].targets = moves[<int>INTERCHANGE].targets * has_loci
