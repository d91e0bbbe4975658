# One cycle of the count phase: gene moves, then the moves on the tallies, then those by the hazard map.

cdef inline int cycle_proposals(const Chain* chain, Kind kind, double targets, Random* random) noexcept nogil:
    cdef const Operator* move = chain.operators + <int>kind
    return random_round(random, move.weight * targets / chain.cycles) if move.weight * targets else 0


cdef inline int focused_node(Chain* chain, int targets) noexcept nogil:
    """One of the first inner nodes, counting from 0."""
    return categorical(&chain.random, chain.focus.nodes + chain.species.tips, targets)


cdef void move_rates(Chain* chain, Locus* locus, Counter* counter) noexcept nogil:
    cdef double length = gene_length(&locus.tree, &chain.species), step = chain.operators[<int>LOCUS_RATE].step
    cdef Partition* partition
    cdef int i
    for i in range(locus.partitions):
        partition = locus.partition + i
        for _ in range(cycle_proposals(chain, LOCUS_RATE, rate_is_free(partition), &locus.random)):
            record(counter, rate_move(partition, length, &chain.species, &chain.prior, step, &locus.random))
            counter.work += 50


cdef void move_gene_trees(Chain* chain, Locus* loci, int count, Workspace* space) noexcept nogil:
    cdef GeneMover movers[<int>ABREAST]
    cdef double step = chain.operators[<int>GENE_REGRAFT].step
    cdef int i, kind, proposals
    for i in range(count):
        begin_moves(movers + i, loci + i, &loci[i].tree, &chain.species, chain.pace, space.lineages + i, step)
        if chain.focus.on_genes:
            movers[i].focus = &chain.focus
    for kind in range(<int>GENE_REGRAFT, <int>GENE_REROOT):
        sweep_genes(movers, count, <Kind>kind, chain.operators[kind].weight / chain.cycles, space.counters + kind)
    for i in range(count):
        if chain.debug:
            check_lineages(chain, &loci[i].tree, space.lineages + i)
        proposals = cycle_proposals(chain, GENE_REROOT, 1, &loci[i].random)
        if proposals:
            sweep_root(movers + i, proposals, space.pruner.order, space.counters + <int>GENE_REROOT)
        loci[i].census_is_stale = True


cdef void move_locus(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    """And add it to its block's tally. The first of each batch of loci takes the gene moves of all."""
    cdef double exposure[2]
    cdef int index = locus - chain.loci, place = index - chain.blocks[block].first
    if place % <int>ABREAST == 0 and not chain.genes_summed_out:
        move_gene_trees(chain, locus, min(chain.blocks[block].last - index, <int>ABREAST), space)
    if chain.operators[<int>LOCUS_RATE].targets:
        move_rates(chain, locus, space.counters + <int>LOCUS_RATE)
    if place == 0:
        tally_clear(chain.tallies + block, chain.species.size)
    if chain.genes_summed_out:
        tally_rates(chain.tallies + block, locus, exposure)
    else:
        refresh_census(locus, &chain.species)
        tally_locus(chain.tallies + block, locus, &chain.species, chain.prior.sizes == LINEAR, space.doubles)
    space.counters[<int>TALLY].work += 10 * (locus.tree.size + chain.species.size)


cdef void follow_stretch(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    stretch_locus(locus, &chain.unstretched, &chain.species)
    if chain.operators[<int>RATE_SPREAD].targets:
        locus.length = gene_length(&locus.tree, &chain.species)


cdef void run_stretch_moves(Chain* chain, Kind kind) noexcept nogil:
    cdef const Operator* move = chain.operators + <int>kind
    cdef Counter* counter = chain.workspaces.counters + <int>kind
    cdef int proposals = cycle_proposals(chain, kind, move.targets, &chain.random)
    cdef int target = random_index(&chain.random, move.targets)
    cdef double step
    cdef bint accepted, nodes = kind == STRETCH or kind == PAIR_STRETCH
    cdef int first = 0 if kind == STRETCH else chain.species.tips - 1
    chain.stretcher.work = 0
    for _ in range(proposals):
        target = focused_node(chain, move.targets) if nodes else (target + 1) % move.targets
        step = move.step * (mixed_bactrian(&chain.random) if move.targets > 1 else bactrian(&chain.random))
        if nodes:
            step *= chain.node_operators[first + target].step
        accepted = record(counter, stretch_move(&chain.stretcher, kind, target, step))
        if nodes:
            record(chain.node_counters + first + target, accepted)
    counter.work += chain.stretcher.work


cdef void stretch_species(Chain* chain) noexcept nogil:
    cdef bint checked = chain.debug and not chain.genes_summed_out
    cdef double before = stretched_log_density(chain) if checked else 0.0
    cdef int kind
    species_copy(&chain.unstretched, &chain.species)
    chain.stretcher.work = 0
    begin_stretch(&chain.stretcher, chain.tallies, chain.block_count)
    chain.workspaces.counters[<int>TALLY].work += 2 * chain.stretcher.work + chain.species.size ** 2
    for kind in range(<int>KINDS):
        if STRETCH_PROPOSALS[kind] != NULL and chain.operators[kind].targets:
            run_stretch_moves(chain, <Kind>kind)
    for_each_locus(chain, follow_stretch)
    chain.species.rate_factor = 1.0
    if checked:
        expect(chain, close(stretched_log_density(chain), before + chain.stretcher.gained, before), b"the tallies")
    chain.species.root_span = chain.species.span[chain.species.root] = 1.0


cdef void spread_locus_rates(Chain* chain) noexcept nogil:
    cdef const Operator* move = chain.operators + <int>RATE_SPREAD
    cdef Counter* counter = chain.workspaces.counters + <int>RATE_SPREAD
    cdef double step
    cdef bint accepted
    for _ in range(cycle_proposals(chain, RATE_SPREAD, move.targets, &chain.random)):
        step = move.step * bactrian(&chain.random)
        accepted = spread_rates(
            chain.loci, chain.locus_count, &chain.species, &chain.prior, step, &chain.random, chain.held_rates
        )
        record(counter, accepted)
        counter.work += 20 * chain.partition_count


cdef void add_path_ratio(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    cdef double step = chain.operators[<int>GENE_REGRAFT].step
    refresh_census(locus, &chain.species)
    chain.blocks[block].total += walk_path(&chain.path, &space.mapper, space.lineages, locus, step)


cdef void follow_path(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    commit_path(&chain.path, locus)


cdef bint judge_path(Chain* chain, double log_ratio) noexcept nogil:
    cdef bint with_genes = not chain.genes_summed_out
    if with_genes and log_ratio > -INFINITY:
        log_ratio += for_each_locus(chain, add_path_ratio)
    if not metropolis(&chain.random, log_ratio):
        return False
    if with_genes:
        for_each_locus(chain, follow_path)
    species_copy(&chain.species, &chain.path.stages[chain.path.steps].tree)
    refocus(&chain.focus, &chain.species)
    if with_genes and chain.debug:
        stretched_log_density(chain)
    return True


cdef double propose_path(Chain* chain, Kind kind) noexcept nogil:
    cdef const Operator* move = chain.operators + <int>kind
    cdef int target
    if kind == AGE_MAP:
        target = focused_node(chain, move.targets)
        return propose_age(&chain.path, &chain.species, target, move.step * mixed_bactrian(&chain.random))
    return propose_interchange(
        &chain.path, &chain.species, 1 if kind == INTERCHANGE else chain.annealing_steps, move.step
    )


cdef void run_map_moves(Chain* chain, Kind kind) noexcept nogil:
    cdef Counter* counter = chain.workspaces.counters + <int>kind
    cdef double log_ratio
    cdef int thread
    for _ in range(cycle_proposals(chain, kind, chain.operators[<int>kind].targets, &chain.random)):
        log_ratio = propose_path(chain, kind)
        if log_ratio != NOT_MADE:
            record(counter, judge_path(chain, log_ratio))
            counter.work += 30 * chain.species.size * (chain.path.steps + 1)
    for thread in range(chain.threads):
        counter.work += chain.workspaces[thread].mapper.work
        chain.workspaces[thread].mapper.work = 0


cdef void redraw_gene_tree(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    draw_gene_tree(locus, &chain.species, space.pruner.order, space.pruner.touched)
    record(space.counters + <int>COALESCENT_DRAW, True)
    space.counters[<int>COALESCENT_DRAW].work += locus.tree.size * (20 + chain.species.size)


cdef void count_cycle(Chain* chain) noexcept nogil:
    cdef int kind
    prepare_gene_moves(chain)
    for_each_locus(chain, move_locus)
    stretch_species(chain)
    spread_locus_rates(chain)
    for kind in range(<int>AGE_MAP, <int>SUBTREE_SLIDE):
        run_map_moves(chain, <Kind>kind)


cdef void count_phase(Chain* chain) noexcept nogil:
    """With no data the gene trees can be summed out of a whole round, and then do not hold the species tree back."""
    cdef const Operator* draw = chain.operators + <int>COALESCENT_DRAW
    cdef double cycles = max(chain.operators[<int>TALLY].weight, chain.operators[<int>GENE_REGRAFT].weight)
    chain.cycles = max(<int>ceil(cycles), 1)
    chain.genes_summed_out = draw.targets and uniform(&chain.random) < draw.weight
    for _ in range(chain.cycles):
        count_cycle(chain)
    if chain.genes_summed_out:
        species_hazards(&chain.species)
        for_each_locus(chain, redraw_gene_tree)
