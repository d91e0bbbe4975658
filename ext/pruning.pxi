# Felsenstein's pruning, across patterns in lanes.
#
# A node's message is the likelihood of the data below it given each base at the old end of its branch, laid out as
# [group of four patterns][category][base][pattern]. Each node has two buffers, so that a rejection only flips back.
# Messages are rescaled only once a site's likelihood has been seen to near underflow.

cdef struct Messages:
    # One partition's share of a Pruner.
    double* store
    size_t stride
    uint8_t* side  # which of a node's two buffers is current
    bint rescaled
    bint clobbered  # a proposal began the rescaling, and so overwrote every buffer
    double* sites  # each pattern's likelihood in the last evaluation; its log if rescaled
    double log_likelihood
    double proposed


cdef struct Pruner:
    double* store
    double* sites
    uint8_t* sides
    Messages* messages
    uint8_t* stale
    int* touched  # the nodes to recompute, children first; the root is last
    int touched_count
    int* order
    int64_t work


cdef inline double* message_of(const Messages* messages, int node) noexcept nogil:
    return messages.store + (2 * node + messages.side[node]) * messages.stride


cdef inline void tip_lanes(const uint8_t* cells, lanes* bases) noexcept nogil:
    cdef lane_flags word, bit
    cdef uint32_t four
    cdef int a
    memcpy(&four, cells, 4)
    word = flags_of(four, four, four, four)
    for a in range(4):
        bit = flags_of(1LL << a, 1LL << (a + 8), 1LL << (a + 16), 1LL << (a + 24))
        bases[a] = lanes_where(flags_equal(word & bit, bit), spread(1.0))


cdef inline void climb_branch(bint equal, const double* p, const lanes* x, lanes* out) noexcept nogil:
    """Carry the likelihoods at a node up its branch. With `equal`, all changes have the probability p[1]."""
    cdef lanes total
    cdef int a
    if equal:
        total = ((x[0] + x[1]) + (x[2] + x[3])) * p[1]
        for a in range(4):
            out[a] = x[a] * p[0] + total
    else:
        for a in range(4):
            out[a] = x[0] * p[4 * a] + x[1] * p[4 * a + 1] + x[2] * p[4 * a + 2] + x[3] * p[4 * a + 3]


cdef inline void send_category(
    bint equal, const double* p, int groups, int step, const uint8_t* cells, const lanes* left, const lanes* right,
    lanes* out,
) noexcept nogil:
    cdef lanes x[4]
    cdef int group, a
    if cells:
        for group in range(groups):
            tip_lanes(cells + LANES * group, x)
            climb_branch(equal, p, x, out + group * step)
    else:
        for group in range(groups):
            for a in range(4):
                x[a] = left[group * step + a] * right[group * step + a]
            climb_branch(equal, p, x, out + group * step)


cdef void send_message(
    Messages* messages, const Partition* partition, const SiteModel* model, const GeneTree* tree, int node,
    double length,
) noexcept nogil:
    cdef int category, groups = partition.room // LANES, step = 4 * model.categories
    cdef lanes* out = <lanes*>message_of(messages, node)
    cdef const lanes* left = out
    cdef const lanes* right = out
    cdef const uint8_t* cells = NULL
    cdef double p[16]
    cdef double decay[4]
    if node < tree.tips:
        cells = partition.cells + <size_t>node * partition.room
    else:
        left = <lanes*>message_of(messages, tree.left[node])
        right = <lanes*>message_of(messages, tree.right[node])
    for category in range(model.categories):
        decays(model, length * class_rate(model, category), decay)
        if model.kind == JC69:
            p[0] = 1 + decay[0]
            p[1] = -0.25 * decay[0]
            send_category(True, p, groups, step, cells, left, right, out)
        else:
            transitions(model, decay, p)
            send_category(False, p, groups, step, cells, left, right, out)
        left += 4
        right += 4
        out += 4


cdef void rescale_message(
    Messages* messages, const Partition* partition, const GeneTree* tree, int node
) noexcept nogil:
    cdef int pattern, i, rows = 4 * partition.model.categories
    cdef size_t scales = <size_t>partition.room * rows
    cdef double* message = message_of(messages, node)
    cdef double* values
    cdef double largest
    for pattern in range(partition.room):
        message[scales + pattern] = 0.0
        if node < tree.tips:
            continue
        message[scales + pattern] += message_of(messages, tree.left[node])[scales + pattern]
        message[scales + pattern] += message_of(messages, tree.right[node])[scales + pattern]
        values = message + <size_t>(pattern // LANES) * rows * LANES + pattern % LANES
        largest = 0.0
        for i in range(rows):
            largest = max(largest, values[i * LANES])
        if 0 < largest < 1e-50:
            message[scales + pattern] += log(largest)
            for i in range(rows):
                values[i * LANES] /= largest


cdef inline double invariant_likelihood(
    const Partition* partition, const SiteModel* model, int tips, int pattern
) noexcept nogil:
    cdef int a, common = partition.cells[<size_t>tips * partition.room + pattern]
    cdef double total = 0.0
    for a in range(4):
        total += model.values[<int>FREQUENCY + a] * ((common >> a) & 1)
    return total * model.values[<int>PROPORTION]


cdef void sum_at_root(
    Messages* messages, const Partition* partition, const SiteModel* model, const GeneTree* tree
) noexcept nogil:
    """Fill `sites`."""
    cdef const lanes* left = <lanes*>message_of(messages, tree.left[tree.root])
    cdef const lanes* right = <lanes*>message_of(messages, tree.right[tree.root])
    cdef const double* frequency = model.values + <int>FREQUENCY
    cdef double share = (1 - model.values[<int>PROPORTION]) / model.categories
    cdef double variable, invariant
    cdef lanes total
    cdef int group, pattern
    for group in range(partition.room // LANES):
        total = spread(0.0)
        for _ in range(model.categories):
            total = total + (
                (left[0] * right[0] * frequency[0] + left[1] * right[1] * frequency[1])
                + (left[2] * right[2] * frequency[2] + left[3] * right[3] * frequency[3])
            )
            left += 4
            right += 4
        (<lanes*>messages.sites)[group] = total * share
    if messages.rescaled:
        for pattern in range(partition.patterns):
            variable = log(messages.sites[pattern]) + (<const double*>left)[pattern] + (<const double*>right)[pattern]
            invariant = log(invariant_likelihood(partition, model, tree.tips, pattern))
            if invariant > -INFINITY:
                variable = max(variable, invariant) + log1p(exp(-fabs(variable - invariant)))
            messages.sites[pattern] = variable
    elif model.values[<int>PROPORTION] > 0:
        for pattern in range(partition.patterns):
            messages.sites[pattern] += invariant_likelihood(partition, model, tree.tips, pattern)


cdef inline double site_log_likelihood(const Messages* messages, int pattern) noexcept nogil:
    return messages.sites[pattern] if messages.rescaled else log(messages.sites[pattern])


cdef double sum_sites(const Messages* messages, const Partition* partition) noexcept nogil:
    """The log likelihood, or NaN if the messages should have been rescaled."""
    cdef lanes sites, total = spread(0.0), least = spread(1.0)
    cdef int group
    for group in range(partition.room // LANES):
        sites = (<lanes*>messages.sites)[group]
        least = lanes_min(sites, least)
        total = total + (<lanes*>partition.multiples)[group] * (sites if messages.rescaled else lanes_log(sites))
    return lane_total(total) if messages.rescaled or lane_least(least) > 1e-200 else NAN


cdef void send_messages(
    Pruner* pruner, Messages* messages, const Partition* partition, const SiteModel* model, const GeneTree* tree,
    const SpeciesTree* species, const int* nodes, int count,
) noexcept nogil:
    """Recompute the listed nodes, the last of which is the root."""
    cdef int i, node
    for i in range(count - 1):
        node = nodes[i]
        send_message(messages, partition, model, tree, node, partition_length(partition, tree, species, node))
        if messages.rescaled:
            rescale_message(messages, partition, tree, node)
    sum_at_root(messages, partition, model, tree)
    pruner.work += count * model.categories * (10 + partition.room * (2 if model.kind == JC69 else 4) // 4)


cdef double prune_all(
    Pruner* pruner, Messages* messages, const Partition* partition, const SiteModel* model, const GeneTree* tree,
    const SpeciesTree* species,
) noexcept nogil:
    """The log likelihood from scratch, overwriting the current buffers."""
    cdef double result
    children_first(tree.left, tree.right, tree.root, tree.tips, pruner.order)
    send_messages(pruner, messages, partition, model, tree, species, pruner.order, tree.size)
    result = sum_sites(messages, partition)
    if result != result and not messages.rescaled:
        messages.rescaled = True
        return prune_all(pruner, messages, partition, model, tree, species)
    return result


cdef void lay_out(Pruner* pruner, const Locus* locus) noexcept nogil:
    """Divide the pruner's memory among a locus's partitions."""
    cdef size_t used = 0, sites = 0
    cdef Messages* messages
    cdef int i
    for i in range(locus.partitions):
        messages = pruner.messages + i
        messages.stride = message_size(locus.partition + i)
        messages.store = pruner.store + used
        messages.sites = pruner.sites + sites
        messages.side = pruner.sides + i * locus.tree.size
        messages.rescaled = False
        memset(messages.side, 0, locus.tree.size)
        used += 2 * locus.tree.size * messages.stride
        sites += locus.partition[i].room


cdef inline void prune_partition(Pruner* pruner, const Locus* locus, int i, const SpeciesTree* species) noexcept nogil:
    cdef const Partition* partition = locus.partition + i
    cdef Messages* messages = pruner.messages + i
    messages.log_likelihood = prune_all(pruner, messages, partition, partition.model, &locus.tree, species)


cdef void prune_locus(Pruner* pruner, const Locus* locus, const SpeciesTree* species) noexcept nogil:
    cdef int i
    lay_out(pruner, locus)
    for i in range(locus.partitions):
        prune_partition(pruner, locus, i, species)


cdef inline void mark_stale(Pruner* pruner, const GeneTree* tree, int node) noexcept nogil:
    while node >= 0 and not pruner.stale[node]:
        pruner.stale[node] = True
        node = tree.parent[node]


cdef void list_stale_from(Pruner* pruner, const GeneTree* tree, int node) noexcept nogil:
    if pruner.stale[node]:
        pruner.stale[node] = False
        if node >= tree.tips:
            list_stale_from(pruner, tree, tree.left[node])
            list_stale_from(pruner, tree, tree.right[node])
        pruner.touched[pruner.touched_count] = node
        pruner.touched_count += 1


cdef inline void list_stale(Pruner* pruner, const GeneTree* tree) noexcept nogil:
    """Move the marks into `touched`."""
    pruner.touched_count = 0
    list_stale_from(pruner, tree, tree.root)


cdef inline void flip_touched(const Pruner* pruner, Messages* messages) noexcept nogil:
    cdef int i
    for i in range(pruner.touched_count):
        messages.side[pruner.touched[i]] ^= 1


cdef double prune_stale(Pruner* pruner, const Locus* locus, const SpeciesTree* species) noexcept nogil:
    """The change in log likelihood after the marked nodes changed. Follow with keep_pruned or undo_pruned."""
    cdef const Partition* partition
    cdef Messages* messages
    cdef double change = 0.0
    cdef int i
    list_stale(pruner, &locus.tree)
    for i in range(locus.partitions):
        partition = locus.partition + i
        messages = pruner.messages + i
        flip_touched(pruner, messages)
        send_messages(
            pruner, messages, partition, partition.model, &locus.tree, species, pruner.touched, pruner.touched_count
        )
        messages.proposed = sum_sites(messages, partition)
        if messages.proposed != messages.proposed:
            messages.proposed = prune_all(pruner, messages, partition, partition.model, &locus.tree, species)
            messages.clobbered = True
        change += messages.proposed - messages.log_likelihood
    return change


cdef void keep_pruned(Pruner* pruner, const Locus* locus) noexcept nogil:
    cdef int i
    for i in range(locus.partitions):
        pruner.messages[i].log_likelihood = pruner.messages[i].proposed
        pruner.messages[i].clobbered = False


cdef void undo_pruned(Pruner* pruner, const Locus* locus, const SpeciesTree* species) noexcept nogil:
    """Call this once the tree is as it was."""
    cdef int i
    for i in range(locus.partitions):
        flip_touched(pruner, pruner.messages + i)
        if pruner.messages[i].clobbered:
            pruner.messages[i].clobbered = False
            prune_partition(pruner, locus, i, species)
