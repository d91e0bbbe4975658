# Moves a gene tree's root in the count phase.
#
# Site models are reversible, so a history is as likely wherever the root lies along it. The root's two branches are
# one branch of the unrooted tree; with the root's place among its events summed out, it is weighed like any other.

cdef bint reroot_move(GeneMover* mover) noexcept nogil:
    """Move a grandchild of the root to the root's other side, which keeps the unrooted tree. Symmetric."""
    cdef GeneTree* tree = mover.tree
    cdef uint64_t bits = random_bits(mover.random)
    cdef int joint = tree.left[tree.root] if bits & 1 else tree.right[tree.root], target, events
    cdef Graft graft
    cdef LogSum ratio
    cdef double step, old, new, start, stay, far, root
    if joint < tree.tips:
        return False
    begin_graft(&graft, tree, mover.species, tree.left[joint] if bits & 2 else tree.right[joint])
    target = sibling_of(tree, joint)
    step = gene_scale(mover, tree.count[graft.node]) * mixed_bactrian(mover.random)
    if not (aim_graft(&graft, tree, mover.species, step) and can_join(&graft, tree, target)):
        return False
    meet_lineages(&graft, mover.lineages, tree, False)
    scan_lineages(&graft, mover.lineages, tree, False)
    old = node_depth(tree, mover.species, joint)
    new = depth_at(mover.species, graft.population, graft.age)
    start = node_depth(tree, mover.species, graft.node)
    stay = node_depth(tree, mover.species, graft.sibling)
    far = node_depth(tree, mover.species, target)
    root = node_depth(tree, mover.species, tree.root)
    events = tree.count[joint] + tree.count[target]
    ratio = LogSum(graft.pace_ratio, -mover.crowding * graft.waiting - mover.event_rate * (new - old))
    log_add(&ratio, (new - start) / (old - start), tree.count[graft.node])
    log_add(&ratio, (new - far) / (2 * root - old - far), events)
    log_add(&ratio, (2 * root - new - stay) / (old - stay), tree.count[graft.sibling])
    if not uniform(mover.random) < ratio.product * exp(ratio.logs):
        return False
    tree.count[target] = events
    tree.count[joint] = 0
    follow_graft(&graft, mover.lineages, target)
    regraft(tree, graft.node, target, graft.age, graft.population)
    return True


cdef void sweep_root(GeneMover* mover, int proposals, int* order, Counter* counter) noexcept nogil:
    """Propose other roots, then draw the root's place among the events of its branch. Outdates the lineages."""
    cdef GeneTree* tree = mover.tree
    cdef int left, right, events
    cdef double length
    for _ in range(proposals):
        record(counter, reroot_move(mover))
    left = tree.left[tree.root]
    right = tree.right[tree.root]
    events = tree.count[left] + tree.count[right]
    length = branch_length(tree, mover.species, left)
    tree.count[left] = binomial(mover.random, events, length, length + branch_length(tree, mover.species, right))
    tree.count[right] = events - tree.count[left]
    children_first(tree.left, tree.right, tree.root, tree.tips, order)
    label_clusters(tree, order)
    counter.work += proposals * graft_work(tree) // 2 + 40 + 2 * tree.size
