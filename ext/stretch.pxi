# Judges any change of a SpeciesTree that keeps its topology, from the tallies alone.
#
# The density is that of the gene nodes' relative places, so it holds the Jacobian of stretching them. Only the
# populations that changed, and the groups of terms that touch them, are computed again.

cdef struct Group:
    # The terms with one key.
    int lower
    int upper
    int first
    int last
    double value
    double proposed


cdef struct Terms:
    # By group, each of which starts a new set of lanes; the lanes left over have no events.
    double* events
    double* below
    double* above


cdef struct Stretcher:
    const SpeciesPrior* prior
    SpeciesTree* tree
    SpeciesTree* proposal
    Random* random
    Tally tally
    Terms terms
    int* sorter  # size x size
    Group* groups
    int group_count
    uint8_t* moved  # by population: have the depths changed?
    uint8_t* resized  # have the span or the thetas?
    Partition** own_rates  # the partitions with a free rate and a prior of their own
    int own_rate_count
    double shape_prior
    double gained  # by the accepted proposals, for the checks
    int64_t work


cdef inline double extent(const SpeciesTree* tree, int population) noexcept nogil:
    return tree.span[population] * tree.clock[population]


cdef double branches_log_likelihood(const Terms* terms, const Group* group, const SpeciesTree* tree) noexcept nogil:
    cdef double below = extent(tree, group.lower), above = extent(tree, group.upper)
    cdef lanes between = spread(tree.depth[group.upper] - tree.depth[tree.parent[group.lower]]), total = spread(0.0)
    cdef int i
    for i in range(group.first // LANES, padded(group.last) // LANES):
        total = total + (<lanes*>terms.events)[i] * lanes_log(
            between + (<lanes*>terms.below)[i] * below + (<lanes*>terms.above)[i] * above
        )
    return lane_total(total)


cdef double growth_log_density(const Terms* terms, const Group* group, const SpeciesTree* tree) noexcept nogil:
    """The coalescences of a population whose size is linear."""
    cdef double theta = tree.theta[group.lower], total = 0.0
    cdef double growth = tree.old_theta[group.lower] / theta - 1, pace = 2 * tree.span[group.lower] / theta
    cdef double ratio
    cdef int i
    for i in range(group.first, group.last):
        ratio = log1p(growth * terms.above[i])
        total -= ratio + terms.below[i] * pace * (terms.above[i] if growth == 0 else ratio / growth)
    return total


cdef inline double group_value(Stretcher* self, const Group* group, const SpeciesTree* tree) noexcept nogil:
    self.work += 8 + group.last - group.first
    if group.lower == group.upper:
        return growth_log_density(&self.terms, group, tree)
    return branches_log_likelihood(&self.terms, group, tree)


cdef inline double waiting_time(const Stretcher* self, const SpeciesTree* tree, int population) noexcept nogil:
    """The part of a population's integrated rate of coalescence that no group holds."""
    cdef const PopulationTally* sums = self.tally.populations + population
    cdef double pace = 2 * tree.span[population] / tree.theta[population]
    if self.prior.sizes != LINEAR:
        return pace * sums.pairs
    return sums.pairs_leaving * hazard_gained(pace, tree.old_theta[population] / tree.theta[population] - 1, 1.0)


cdef double exposure_total(const Stretcher* self, const SpeciesTree* tree) noexcept nogil:
    cdef const PopulationTally* sums
    cdef double total = 0.0
    cdef int population
    for population in range(tree.size):
        sums = self.tally.populations + population
        total += (sums.by_depth[0] + tree.rate_factor * sums.by_depth[1]) * tree.depth[population]
        total += (sums.by_extent[0] + tree.rate_factor * sums.by_extent[1]) * extent(tree, population)
    return total


cdef double rates_log_density(const Stretcher* self, const SpeciesTree* tree) noexcept nogil:
    """What depends on the factor on the free rates and on their sd, with the rates on the log scale."""
    cdef double shift = log(tree.rate_factor)
    cdef double total = (self.tally.free_events + self.own_rate_count) * shift
    cdef int i
    for i in range(self.own_rate_count):
        total += log_density(self.own_rates[i].rate_prior, self.own_rates[i].rate * tree.rate_factor)
    return total + mean_one_log_density(&self.tally.shared_rates, tree.hyper[<int>SD_OF_RATES], shift)


cdef void begin_stretch(Stretcher* self, Tally* parts, int count) noexcept nogil:
    """Add up the parts in order, and sort their terms into groups."""
    cdef int size = self.tree.size
    cdef int part, i, key, place, used = 0
    cdef const Term* term
    cdef Group* group
    tally_clear(&self.tally, size)
    memset(self.sorter, 0, size * size * sizeof(int))
    for part in range(count):
        tally_merge(&self.tally, parts + part, size)
        for i in range(parts[part].term_count):
            self.sorter[parts[part].terms[i].key] += 1
    self.group_count = 0
    for key in range(size * size):
        if self.sorter[key]:
            self.groups[self.group_count] = Group(key // size, key % size, used, used + self.sorter[key], 0.0, 0.0)
            self.sorter[key] = used
            used = padded(self.groups[self.group_count].last)
            (<lanes*>self.terms.events)[used // LANES - 1] = spread(0.0)
            self.group_count += 1
    for part in range(count):
        for i in range(parts[part].term_count):
            term = parts[part].terms + i
            place = self.sorter[term.key]
            self.terms.events[place] = term.events
            self.terms.below[place] = term.below
            self.terms.above[place] = term.above
            self.sorter[term.key] = place + 1
    for i in range(self.group_count):
        group = self.groups + i
        group.value = group_value(self, group, self.tree)
    self.shape_prior = shape_log_prior(self.prior, self.tree)
    self.gained = 0.0
    species_copy(self.proposal, self.tree)


cdef double prior_change(Stretcher* self) noexcept nogil:
    """Of the thetas, branch rates and locus rates."""
    cdef const SpeciesTree* old = self.tree
    cdef const SpeciesTree* new = self.proposal
    cdef bint mean_moved = old.hyper[<int>MEAN_THETA] != new.hyper[<int>MEAN_THETA]
    cdef double change = 0.0
    cdef int i, entry
    for i in range(self.prior.free_thetas):
        entry = self.prior.free_theta[i]
        if mean_moved or old.theta[entry] != new.theta[entry]:
            change += theta_log_prior(self.prior, new, entry) - theta_log_prior(self.prior, old, entry)
    if old.relaxed:
        change += clock_log_prior(new) - clock_log_prior(old)
    if old.rate_factor != new.rate_factor or old.hyper[<int>SD_OF_RATES] != new.hyper[<int>SD_OF_RATES]:
        change += rates_log_density(self, new) - rates_log_density(self, old)
    return change


cdef double gene_change(Stretcher* self) noexcept nogil:
    """Of the coalescent and the likelihood of the counts."""
    cdef const SpeciesTree* old = self.tree
    cdef const SpeciesTree* new = self.proposal
    cdef const PopulationTally* sums
    cdef Group* group
    cdef uint8_t moved
    cdef double change = exposure_total(self, old) - exposure_total(self, new)
    cdef int i
    for i in range(old.size):
        sums = self.tally.populations + i
        self.moved[i] = (old.depth[i] != new.depth[i]) | (extent(old, i) != extent(new, i))
        self.resized[i] = (
            (old.span[i] != new.span[i]) | (old.theta[i] != new.theta[i]) | (old.old_theta[i] != new.old_theta[i])
        )
        if self.moved[i] and sums.events:
            change += sums.events * log(extent(new, i) / extent(old, i))
        if self.resized[i]:
            change += sums.coalescences * log(new.span[i] * old.theta[i] / (old.span[i] * new.theta[i]))
            change += waiting_time(self, old, i) - waiting_time(self, new, i)
    for i in range(self.group_count):
        group = self.groups + i
        group.proposed = group.value
        moved = self.moved[group.lower] | self.moved[group.upper]
        if self.resized[group.lower] if group.lower == group.upper else moved:
            group.proposed = group_value(self, group, new)
            change += group.proposed - group.value
    return change


cdef bint judge_stretch(Stretcher* self, double log_hastings, bint certain) noexcept nogil:
    """Accept or reject the measured proposal. A Gibbs draw is `certain`."""
    cdef double shape_prior, change
    cdef int i
    self.work += 100 + 12 * self.tree.size + self.group_count
    if not log_hastings > -INFINITY:
        return False
    derive_thetas(self.proposal, self.prior.sizes)
    shape_prior = shape_log_prior(self.prior, self.proposal)
    change = shape_prior - self.shape_prior + prior_change(self)
    if not change > -INFINITY:
        return False
    change += gene_change(self)
    if not (isfinite(change) and (certain or metropolis(self.random, change + log_hastings))):
        return False
    for i in range(self.group_count):
        self.groups[i].value = self.groups[i].proposed
    self.shape_prior = shape_prior
    self.gained += change
    species_swap(self.tree, self.proposal)
    return True
