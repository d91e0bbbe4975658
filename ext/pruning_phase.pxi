# The pruning phase sums the history out, makes the moves that need the ordinary likelihood, and draws a new history.

cdef inline int round_proposals(const Chain* chain, int kind, double targets, Random* random) noexcept nogil:
    return random_round(random, chain.operators[kind].weight * targets) if targets else 0


cdef void rephase(Chain* chain, GeneMover* mover, Locus* locus, Partition* partition, Workspace* space) noexcept nogil:
    cdef Counter* counter = space.counters + <int>REPHASE
    cdef int proposals = round_proposals(chain, <int>REPHASE, partition.phased_patterns, &locus.random)
    mover.step = chain.operators[<int>REPHASE].step
    space.pruner.work = 5 * proposals * graft_work(mover.tree)
    for _ in range(proposals):
        record(counter, rephase_move(mover, &space.pruner, locus, partition))
    counter.work += space.pruner.work


cdef void move_haplotypes(Chain* chain, Locus* locus, Workspace* space) noexcept nogil:
    cdef GeneMover mover
    cdef double weight
    cdef int i, kind
    memset(locus.tree.cluster, 0, locus.tree.size * sizeof(int))
    begin_moves(&mover, locus, &locus.tree, &chain.species, chain.pace, space.lineages, 0.0)
    mover.event_rate = 0.0
    for i in range(locus.partitions):
        mover.event_rate += locus.partition[i].sites * locus.partition[i].rate
    if mover.event_rate == 0:
        return  # with no data, count moves reach every tree
    for kind in range(<int>SUBTREE_SLIDE, <int>EXCHANGEABILITY):
        mover.step = chain.operators[kind].step
        weight = chain.operators[kind].weight * (1.0 if kind == <int>SUBTREE_SLIDE else locus.effort)
        if kind < <int>GUIDED_REGRAFT:
            sweep_pruning(&mover, &space.pruner, locus, <Kind>kind, weight, space.counters + kind)
        else:
            sweep_guided(&mover, &space.pruner, locus, &space.guide, <Kind>kind, weight, space.counters + kind)
    for i in range(locus.partitions):
        rephase(chain, &mover, locus, locus.partition + i, space)
    if chain.debug:
        check_lineages(chain, &locus.tree, space.lineages)


cdef void move_site_model(Chain* chain, Locus* locus, int which, Workspace* space) noexcept nogil:
    cdef const SiteModel* model = locus.partition[which].model
    cdef int kind
    for kind in range(<int>EXCHANGEABILITY, <int>PHASE):
        space.pruner.work = 0
        for _ in range(round_proposals(chain, kind, site_targets(model, <Kind>kind), &locus.random)):
            record(
                space.counters + kind,
                site_move(&space.pruner, locus, which, &chain.species, <Kind>kind, chain.operators[kind].step),
            )
        space.counters[kind].work += space.pruner.work


cdef void move_phases(Chain* chain, Locus* locus, int which, Workspace* space) noexcept nogil:
    cdef Counter* counter = space.counters + <int>PHASE
    cdef int passes = round_proposals(chain, <int>PHASE, locus.partition[which].phased_patterns > 0, &locus.random)
    if passes:
        space.pruner.work = 0
        resample_phases(&space.pruner, locus, which, &chain.species, passes, space.doubles, space.ints, counter)
        counter.work += space.pruner.work + 30 * passes * locus.partition[which].phased_patterns


cdef void renew_history(Chain* chain, Locus* locus, Workspace* space) noexcept nogil:
    cdef int i
    for i in range(locus.partitions):
        locus.partition[i].log_likelihood = space.pruner.messages[i].log_likelihood
    space.historian.work = 0
    draw_history(&space.historian, &space.pruner, locus, &chain.species)
    space.counters[<int>HISTORY].work += space.historian.work
    locus.census_is_stale = True


cdef void first_history(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    prune_locus(&space.pruner, locus, &chain.species)
    renew_history(chain, locus, space)


cdef void visit_locus(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    cdef int i, individuals = locus.tree.tips // 2 if locus.unphased else 0
    for _ in range(round_proposals(chain, <int>TIP_SWAP, individuals, &locus.random)):
        swap_tips(locus, random_index(&locus.random, individuals))
        record(space.counters + <int>TIP_SWAP, True)
    space.pruner.work = 0
    prune_locus(&space.pruner, locus, &chain.species)
    space.counters[<int>HISTORY].work += space.pruner.work
    move_haplotypes(chain, locus, space)
    for i in range(locus.partitions):
        if not locus.partition[i].model.linked:
            move_site_model(chain, locus, i, space)
        move_phases(chain, locus, i, space)
    if chain.debug:
        check_messages(chain, locus, &space.pruner)
    renew_history(chain, locus, space)


cdef void prune_linked(Chain* chain, int block, Locus* locus, Workspace* space) noexcept nogil:
    """Each linked partition's likelihood under the proposal for its model."""
    cdef Partition* partition
    cdef int i, model
    lay_out(&space.pruner, locus)
    space.pruner.work = 0
    for i in range(locus.partitions):
        partition = locus.partition + i
        model = partition.model - chain.models
        if chain.model_ratios[model] > -INFINITY:
            partition.proposed_log_likelihood = prune_all(
                &space.pruner, space.pruner.messages + i, partition, chain.proposed_models + model, &locus.tree,
                &chain.species,
            )
    space.counters[<int>HISTORY].work += space.pruner.work


cdef void judge_linked(Chain* chain, Counter* counter) noexcept nogil:
    """Decide on all proposals in one pass, since no two models share a partition. With no counter, accept them."""
    cdef Partition* partition
    cdef int i, model
    for_each_locus(chain, prune_linked)
    for i in range(chain.partition_count):
        partition = chain.partitions + i
        model = partition.model - chain.models
        if counter and chain.model_ratios[model] > -INFINITY:
            chain.model_ratios[model] += partition.proposed_log_likelihood - partition.log_likelihood
    for model in range(chain.model_count):
        if counter and chain.model_ratios[model] == chain.model_ratios[model]:
            if record(counter, metropolis(&chain.random, chain.model_ratios[model])):
                chain.models[model] = chain.proposed_models[model]
            else:
                chain.model_ratios[model] = NAN
    for i in range(chain.partition_count):
        partition = chain.partitions + i
        if chain.model_ratios[partition.model - chain.models] > -INFINITY:
            partition.log_likelihood = partition.proposed_log_likelihood


cdef void propose_linked(Chain* chain, Kind kind) noexcept nogil:
    """Propose a change to each linked model that the move acts on; HISTORY proposes the models as they are.

    A model with no proposal has the ratio NaN.
    """
    cdef SiteModel* model
    cdef int i
    for i in range(chain.model_count):
        chain.model_ratios[i] = NAN
        if chain.models[i].linked and (kind == HISTORY or site_targets(chain.models + i, kind)):
            model = chain.proposed_models + i
            model[0] = chain.models[i]
            chain.model_ratios[i] = 0.0
            if kind != HISTORY:
                chain.model_ratios[i] = propose_site_model(model, kind, chain.operators[<int>kind].step, &chain.random)


cdef void move_linked_models(Chain* chain) noexcept nogil:
    cdef bint current = False
    cdef int kind
    for kind in range(<int>EXCHANGEABILITY, <int>PHASE):
        for _ in range(round_proposals(chain, kind, chain.linked_targets[kind], &chain.random)):
            if not current:
                propose_linked(chain, HISTORY)
                judge_linked(chain, NULL)
                current = True
            propose_linked(chain, <Kind>kind)
            judge_linked(chain, chain.workspaces.counters + kind)


cdef void pruning_phase(Chain* chain) noexcept nogil:
    prepare_gene_moves(chain)
    move_linked_models(chain)
    for_each_locus(chain, visit_locus)
