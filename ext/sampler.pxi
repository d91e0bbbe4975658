# The loop over rounds, and the class through which Python drives it.

cpdef enum Column:
    # Of the scalars in a sample. The hyperparameters and then the calibrated ages follow.
    LIKELIHOOD
    COALESCENT
    PRIOR
    CLOCK_RATE
    FIRST_HYPER


cdef void settle_round(Chain* chain) noexcept nogil:
    cdef Counter* total
    cdef Counter* part
    cdef int kind, thread, node
    for kind in range(<int>KINDS):
        total = chain.workspaces.counters + kind
        for thread in range(1, chain.threads):
            part = chain.workspaces[thread].counters + kind
            total[0] = Counter(total.accepted + part.accepted, total.rejected + part.rejected, total.work + part.work)
            part[0] = Counter(0, 0, 0)
        settle(chain.operators + kind, total, &chain.tuner)
        total[0] = Counter(0, 0, 0)
    for node in range(2 * (chain.species.tips - 1)):
        settle(chain.node_operators + node, chain.node_counters + node, &chain.tuner)
        chain.node_counters[node] = Counter(0, 0, 0)


cdef void run_round(Chain* chain) noexcept nogil:
    """Several cycles given the history, then the pruning phase, which leaves the likelihood current for the logs."""
    count_phase(chain)
    pruning_phase(chain)
    settle_round(chain)


cdef void write_sample(Chain* chain, int* parents, double* values, double* scalars) noexcept nogil:
    cdef const SpeciesTree* species = &chain.species
    cdef int i
    memcpy(parents, species.parent, species.size * sizeof(int))
    memcpy(values, species.age, 4 * species.size * sizeof(double))
    scalars[<int>LIKELIHOOD] = likelihood_total(chain)
    scalars[<int>COALESCENT] = coalescent_total(chain)
    scalars[<int>PRIOR] = parameters_log_prior(chain)
    scalars[<int>CLOCK_RATE] = clock_rate(&chain.prior, species)
    memcpy(scalars + <int>FIRST_HYPER, species.hyper, sizeof(species.hyper))
    for i in range(chain.prior.calibrated.count):
        scalars[<int>FIRST_HYPER + <int>HYPERS + i] = species.age[clade_ancestor(species, &chain.prior.calibrated, i)]


@cython.final
cdef class Sampler:
    """One chain. `operators` and `node_operators` are arrays of OPERATOR records, which Python may change."""

    cdef Arena arena
    cdef Chain* chain
    cdef int workspace_count
    cdef readonly object operators
    cdef readonly object node_operators

    def __init__(self, dict spec, bint debug):
        cdef uint8_t[::1] memory
        self.arena = Arena()
        self.chain = <Chain*>self.arena.take(sizeof(Chain))
        cdef Chain* chain = self.chain
        chain.debug = debug
        species_allocate(&chain.species, self.arena, spec["species"], spec["relaxed"])
        species_allocate(&chain.proposal, self.arena, spec["species"], spec["relaxed"])
        species_allocate(&chain.unstretched, self.arena, spec["species"], spec["relaxed"])
        build_models(chain, self.arena, spec["site_models"])
        build_loci(chain, self.arena, spec["loci"])
        build_prior(chain, self.arena, spec["prior"])
        build_blocks(chain, self.arena)
        build_species_movers(chain, self.arena)
        chain.workspaces = <Workspace*>self.arena.take(max(chain.block_count, 1) * sizeof(Workspace))
        self.use_threads(1)
        self.operators = np.zeros(<int>KINDS, OPERATOR)
        memory = self.operators.view(np.uint8)
        chain.operators = <Operator*>&memory[0]
        self.node_operators = np.zeros(2 * (chain.species.tips - 1), OPERATOR)
        memory = self.node_operators.view(np.uint8)
        chain.node_operators = <Operator*>&memory[0]
        count_targets(chain)

    def use_threads(self, int threads):
        self.chain.threads = max(min(threads, self.chain.block_count), 1)
        while self.workspace_count < self.chain.threads:
            build_workspace(self.chain.workspaces + self.workspace_count, self.chain, self.arena)
            self.workspace_count += 1

    def tune(self, bint active, Schedule schedule, int64_t delay):
        self.chain.tuner = Tuner(active, schedule, delay)

    def anneal(self, int steps):
        """Set the steps of an annealed move, or as many as there is room for."""
        self.chain.annealing_steps = min(steps, self.chain.path.room - 1)

    def focus(self, const int[:, :] pairs, const double[:] weights, const double[:] tips, bint on_genes):
        """Shares of full effort: near the common ancestor of a pair for each inner node, and at each species' tip."""
        cdef Focus* focus = &self.chain.focus
        cdef int i
        focus.least = np.min(weights)
        focus.on_genes = on_genes
        for i in range(self.chain.species.tips - 1):
            focus.pairs[2 * i] = pairs[i, 0]
            focus.pairs[2 * i + 1] = pairs[i, 1]
            focus.weights[i] = weights[i]
        for i in range(self.chain.species.tips):
            focus.tips[i] = tips[i]

    def favour(self, const double[:] efforts):
        """For each locus, a factor on the weight of far regrafts."""
        cdef int i
        for i in range(self.chain.locus_count):
            self.chain.loci[i].effort = efforts[i]

    def likelihoods(self):
        """The log likelihood of each locus."""
        cdef int i, j
        totals = np.zeros(self.chain.locus_count)
        cdef double[::1] values = totals
        for i in range(self.chain.locus_count):
            for j in range(self.chain.loci[i].partitions):
                values[i] += self.chain.loci[i].partition[j].log_likelihood
        return totals

    def start(self, dict parameters):
        """Begin at a point, with gene nodes raised to fit the species tree, and draw a history there."""
        cdef Chain* chain = self.chain
        cdef int i
        load_parameters(chain, Transfer(dict(parameters)))
        with nogil:
            for i in range(chain.locus_count):
                fit_gene_tree(&chain.loci[i].tree, &chain.species, chain.workspaces.pruner.order)
            for_each_locus(chain, first_history)
            settle_round(chain)

    def state(self):
        cdef Transfer transfer = Transfer(None)
        transfer_parameters(transfer, self.chain)
        transfer_latent(transfer, self.chain)
        return transfer.collected()

    def restore(self, dict state):
        cdef Transfer transfer = Transfer(dict(state))
        cdef GeneTree* tree
        cdef int i
        load_parameters(self.chain, transfer)
        transfer_latent(transfer, self.chain)
        for i in range(self.chain.locus_count):
            tree = &self.chain.loci[i].tree
            children_first(tree.left, tree.right, tree.root, tree.tips, self.chain.workspaces.pruner.order)
            label_clusters(tree, self.chain.workspaces.pruner.order)

    def run(self, int64_t rounds, int64_t first, int64_t every):
        """Run, with a sample after `first` rounds and then after each `every`. Zero rounds sample the present state.

        Returns parents; ages, thetas, old thetas and branch rates; and the scalars.
        """
        cdef Chain* chain = self.chain
        cdef int64_t done, row = 0, rows = (rounds - first) // every + 1 if rounds >= first else 0
        parents = np.empty((rows, chain.species.size), np.intc)
        values = np.empty((rows, 4, chain.species.size))
        scalars = np.empty((rows, <int>FIRST_HYPER + <int>HYPERS + chain.prior.calibrated.count))
        cdef int[:, ::1] parent_rows = parents
        cdef double[:, :, ::1] value_rows = values
        cdef double[:, ::1] scalar_rows = scalars
        with nogil:
            for done in range(rounds + 1):
                if done:
                    run_round(chain)
                if done == first + row * every:
                    write_sample(chain, &parent_rows[row, 0], &value_rows[row, 0, 0], &scalar_rows[row, 0])
                    row += 1
        if chain.fault != NULL:
            raise AssertionError(f"the debug check of {chain.fault.decode()} failed")
        return parents, values, scalars

    def partitions(self):
        """A row for each partition: rate, gene-tree height, log likelihood, and its site model's values."""
        cdef const Locus* locus
        cdef const Partition* partition = self.chain.partitions
        cdef int i, row = 0
        table = np.empty((self.chain.partition_count, 3 + <int>SITE_VALUES))
        cdef double[:, ::1] rows = table
        for i in range(self.chain.locus_count):
            locus = self.chain.loci + i
            for _ in range(locus.partitions):
                rows[row, 0] = partition[row].rate
                rows[row, 1] = locus.tree.age[locus.tree.root]
                rows[row, 2] = partition[row].log_likelihood
                memcpy(&rows[row, 3], partition[row].model.values, sizeof(partition.model.values))
                row += 1
        return table

    def map_to(self, const int[::1] parents, const double[::1] ages, const double[::1] thetas):
        """Carry the gene trees to another species tree by one hazard map, whatever the ratio; return each locus's."""
        cdef Chain* chain = self.chain
        cdef SpeciesTree* end = begin_path(&chain.path, &chain.species, 1)
        cdef Workspace* space = chain.workspaces
        cdef int i
        memcpy(end.parent, &parents[0], end.size * sizeof(int))
        memcpy(end.age, &ages[0], end.size * sizeof(double))
        memcpy(end.theta, &thetas[0], 2 * end.size * sizeof(double))
        if not (species_derive(end, chain.prior.sizes) and finish_path(&chain.path, INTERCHANGE_HEADROOM) > -INFINITY):
            raise ValueError("not another tree that the prior allows")
        ratios = np.empty(chain.locus_count)
        for i in range(chain.locus_count):
            refresh_census(chain.loci + i, &chain.species)
            ratios[i] = walk_path(&chain.path, &space.mapper, space.lineages, chain.loci + i, 0.0)
            commit_path(&chain.path, chain.loci + i)
        species_copy(&chain.species, end)
        return ratios
