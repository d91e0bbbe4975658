# Draws a substitution history from its exact conditional, and keeps only the number of events on each branch.
#
# The sites of a pattern go down the tree together and are split among the outcomes at each node. A branch is quiet if
# neither it nor any branch below it has an event; that is tested first, so most of the tree is never visited. The
# numbers of events come last, for all sites at once that have the same bases at the ends of a branch.

cdef struct Course:
    # One branch in one rate class.
    double moves[16]  # from a to b by at least one event
    double mean  # events expected
    double still  # the probability of none
    double quiet  # of none here or below; 0 where messages are rescaled, which turns the shortcut off
    int sites[16]  # those found so far to go from a to b by at least one event
    uint32_t found  # a bit for each of these counts that has begun


cdef struct Historian:
    Course* courses  # category x node
    uint8_t* allowed  # node x pattern: the bases that all tips below allow
    const double** messages  # by node
    # The draw in hand
    const GeneTree* tree
    const SiteModel* model
    Random* random
    Course* course  # by node
    const uint8_t* column  # of `allowed`
    size_t room
    size_t offset  # of the pattern and category in a message
    int64_t work


cdef inline double arrival(const SiteModel* model, int start, int end, int events) noexcept nogil:
    """The chance that this many events lead from `start` to `end`."""
    cdef double chance = model.values[<int>FREQUENCY + end]
    cdef int j
    for j in range(3):
        chance += model.projectors[j][4 * start + end] * model.jumps[j] ** events
    return chance


cdef int count_many_events(Historian* self, const Course* course, int start, int end) noexcept nogil:
    """On a branch too long for the series: draw a number, and keep it with the chance of such an end."""
    cdef int events = 0
    while events == 0 or uniform(self.random) >= arrival(self.model, start, end, events) + 1e-9:
        events = poisson(self.random, min(course.mean, 1e6))
    return events


cdef int count_events(Historian* self, const Course* course, int start, int end, int sites) noexcept nogil:
    """The total events of sites that go from `start` to `end` with at least one event each."""
    cdef const SiteModel* model = self.model
    cdef double stationary = model.values[<int>FREQUENCY + end]
    cdef double rest = course.moves[4 * start + end], chance = course.still, exactly
    cdef double parts[3]
    cdef int j, events = 0, total = 0
    if course.mean > 30:
        for _ in range(sites):
            total += count_many_events(self, course, start, end)
        return total
    for j in range(3):
        parts[j] = model.projectors[j][4 * start + end]
    while sites and events < 200:
        # Each site that is left has at least one more event; some have no more than that.
        total += sites
        events += 1
        chance *= course.mean / events
        for j in range(3):
            parts[j] *= model.jumps[j]
        exactly = chance * (stationary + parts[0] + parts[1] + parts[2])
        sites = binomial(self.random, sites, rest - exactly, rest)
        rest -= exactly
    return total


cdef inline double quiet_likelihood(const Historian* self, int node, int base) noexcept nogil:
    return self.course[node].quiet * ((self.column[node * self.room] >> base) & 1)


cdef inline void note_sites(Course* course, int start, int end, int sites) noexcept nogil:
    cdef int change = 4 * start + end
    course.sites[change] = course.sites[change] * (course.found >> change & 1) + sites
    course.found |= <uint32_t>1 << change


cdef inline void descend(Historian* self, int node, int base, int sites) noexcept nogil:
    """Draw for sites that have `base` at the old end of a branch."""
    cdef double quiet = quiet_likelihood(self, node, base)
    if quiet > 0:
        sites -= binomial(self.random, sites, quiet, self.messages[node][self.offset + LANES * base])
    if sites:
        descend_eventful(self, node, base, sites)


cdef void descend_eventful(Historian* self, int node, int base, int sites) noexcept nogil:
    """Likewise, given that the branch is not quiet."""
    cdef Course* course = self.course + node
    cdef int left = self.tree.left[node], right = self.tree.right[node]
    cdef bint tip = node < self.tree.tips
    cdef const double* from_left
    cdef const double* from_right
    cdef double weights[6]  # an event here ending in each base; none here but on the left; only on the right
    cdef int outcomes[6]
    cdef uint32_t occurred
    cdef double quiet
    cdef int end, allowed = self.column[node * self.room]
    self.work += 20 + 3 * sites
    if tip and course.quiet > 0 and allowed & (allowed - 1) == 0:
        note_sites(course, base, lowest_bit(allowed), sites)
        return
    if tip:
        for end in range(4):
            weights[end] = course.moves[4 * base + end] * ((allowed >> end) & 1)
        weights[4] = (course.still - course.quiet) * ((allowed >> base) & 1)
        weights[5] = 0.0
    else:
        from_left = self.messages[left] + self.offset
        from_right = self.messages[right] + self.offset
        for end in range(4):
            weights[end] = course.moves[4 * base + end] * from_left[LANES * end] * from_right[LANES * end]
        quiet = quiet_likelihood(self, left, base)
        weights[4] = course.still * max(from_left[LANES * base] - quiet, 0.0) * from_right[LANES * base]
        weights[5] = course.still * quiet * max(from_right[LANES * base] - quiet_likelihood(self, right, base), 0.0)
    occurred = multinomial(self.random, sites, weights, 6, outcomes)
    while occurred:
        end = next_outcome(&occurred)
        if end < 4:
            note_sites(course, base, end, outcomes[end])
        if tip:
            continue
        if end < 4:
            descend(self, left, end, outcomes[end])
            descend(self, right, end, outcomes[end])
        elif end == 4:
            descend_eventful(self, left, base, outcomes[4])
            descend(self, right, base, outcomes[4])
        else:
            descend_eventful(self, right, base, outcomes[5])


cdef void chart_courses(
    Historian* self, const Messages* messages, const Partition* partition, const SpeciesTree* species, const int* order
) noexcept nogil:
    cdef const GeneTree* tree = self.tree
    cdef const SiteModel* model = self.model
    cdef Course* courses
    cdef double decay[4]
    cdef double length
    cdef int i, a, node, category
    cdef size_t pattern, room = partition.room
    cdef uint8_t* allowed
    cdef const uint8_t* left
    cdef const uint8_t* right
    memcpy(self.allowed, partition.cells, tree.tips * room)
    for i in range(tree.size - 1):
        node = order[i]
        self.messages[node] = message_of(messages, node)
        if node >= tree.tips:
            allowed = self.allowed + node * room
            left = self.allowed + tree.left[node] * room
            right = self.allowed + tree.right[node] * room
            for pattern in range(room):
                allowed[pattern] = left[pattern] & right[pattern]
        for category in range(model.categories):
            courses = self.courses + category * tree.size
            length = partition_length(partition, tree, species, node) * class_rate(model, category)
            decays(model, length, decay)
            transitions(model, decay, courses[node].moves)
            courses[node].found = 0
            courses[node].mean = model.pace * length
            courses[node].still = 1 + decay[3] if decay[3] > -0.5 else exp(-courses[node].mean)
            for a in range(4):
                courses[node].moves[5 * a] = max(courses[node].moves[5 * a] - courses[node].still, 0.0)
            courses[node].quiet = 0.0 if messages.rescaled else courses[node].still
            if node >= tree.tips:
                courses[node].quiet *= courses[tree.left[node]].quiet * courses[tree.right[node]].quiet
    self.work += 15 * tree.size * model.categories


cdef void draw_pattern(Historian* self, const Messages* messages, Partition* partition, int pattern) noexcept nogil:
    cdef const SiteModel* model = self.model
    cdef int left = self.tree.left[self.tree.root], right = self.tree.right[self.tree.root]
    cdef size_t first = <size_t>(pattern // LANES) * model.categories * 4 * LANES + pattern % LANES
    cdef double weights[<int>MOST_CATEGORIES][4]
    cdef double totals[<int>MOST_CATEGORIES]
    cdef int in_category[<int>MOST_CATEGORIES]
    cdef int with_base[4]
    cdef int category, base, sites = partition.weights[pattern]
    cdef uint32_t categories, bases
    cdef double invariant = 0.0
    if model.values[<int>PROPORTION] > 0:
        invariant = invariant_likelihood(partition, model, self.tree.tips, pattern)
    if invariant > 0:
        sites -= binomial(self.random, sites, invariant, exp(site_log_likelihood(messages, pattern)))
    for category in range(model.categories):
        totals[category] = 0.0
        for base in range(4):
            self.offset = first + (4 * category + base) * LANES
            weights[category][base] = self.messages[left][self.offset] * self.messages[right][self.offset]
            weights[category][base] *= model.values[<int>FREQUENCY + base]
            totals[category] += weights[category][base]
    in_category[0] = sites
    categories = sites > 0
    if model.categories > 1:
        categories = multinomial(self.random, sites, totals, model.categories, in_category)
    self.column = self.allowed + pattern
    while categories:
        category = next_outcome(&categories)
        self.work += 25
        partition.exposure += in_category[category] * model.pace * class_rate(model, category)
        self.course = self.courses + category * self.tree.size
        self.offset = first + 4 * category * LANES
        bases = multinomial(self.random, in_category[category], weights[category], 4, with_base)
        while bases:
            base = next_outcome(&bases)
            descend(self, left, base, with_base[base])
            descend(self, right, base, with_base[base])


cdef int add_events(Historian* self, const int* order, int* count) noexcept nogil:
    """Draw the events of the noted sites, add them to each branch's count, and return their total."""
    cdef Course* course
    cdef int i, category, change, events, total = 0
    for category in range(self.model.categories):
        for i in range(self.tree.size - 1):
            course = self.courses + category * self.tree.size + order[i]
            while course.found:
                change = next_outcome(&course.found)
                events = count_events(self, course, change >> 2, change & 3, course.sites[change])
                count[order[i]] += events
                total += events
    return total


cdef void draw_history(Historian* self, Pruner* pruner, Locus* locus, const SpeciesTree* species) noexcept nogil:
    """The pruner must hold the locus's current messages."""
    cdef GeneTree* tree = &locus.tree
    cdef Partition* partition
    cdef int i, pattern
    children_first(tree.left, tree.right, tree.root, tree.tips, pruner.order)
    memset(tree.count, 0, tree.size * sizeof(int))
    self.tree = tree
    self.random = &locus.random
    for i in range(locus.partitions):
        partition = locus.partition + i
        partition.exposure = 0.0
        self.model = partition.model
        self.room = partition.room
        partition.events = 0
        if partition.patterns == 0:
            continue
        chart_courses(self, pruner.messages + i, partition, species, pruner.order)
        if self.model.values[<int>PROPORTION] > 0:
            sum_at_root(pruner.messages + i, partition, self.model, tree)
        for pattern in range(partition.patterns):
            draw_pattern(self, pruner.messages + i, partition, pattern)
        partition.events = add_events(self, pruner.order, tree.count)
    label_clusters(tree, pruner.order)
