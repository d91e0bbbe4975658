# Proposes a joint's age from a likeness of its conditional distribution, which a random walk takes many steps to cross.
#
# The likeness is Student's t on two degrees of freedom, cut to the ages at which the joint has somewhere to land. It
# depends only on the tree without the joint. The new age lies about half of its mass away from the old, going round
# at the ends, which is symmetric and does better than an independent draw.

cdef double LEAST_SHIFT = 0.15  # of the mass


cdef struct Likenesses:
    # Of four joints, one to a lane. x is a joint's depth above the least that it can have, at the clock rate there.
    # Its density is about the product over its branches of (length + x) ^ events, times exp(-rate x).
    double events[3][<int>LANES]  # on the cut branch; on the sibling's and the joint's if it must stay between them
    double lengths[3][<int>LANES]  # at x = 0; negative for the branch above, and so a bound on x
    double rate[<int>LANES]
    double rate_of_two[<int>LANES]  # as if the joint only ended the branches below it
    double x[<int>LANES]
    double luck[<int>LANES]
    double clock[<int>LANES]
    double step[<int>LANES]  # the outcome, in age
    double hastings[<int>LANES]


cdef inline void sketch_likeness(Likenesses* self, int i, const Graft* graft, const GeneMover* mover) noexcept nogil:
    """Fill lane i."""
    cdef const GeneTree* tree = mover.tree
    cdef const SpeciesTree* species = mover.species
    cdef int population = population_at_hazard(species, tree.population[graft.node], graft.least)
    cdef double age = age_at_hazard(species, population, graft.least), clock = species.clock[population]
    cdef double depth = depth_at(species, population, age), pace = mover.crowding * species.pace[population]
    cdef int held = not graft.loose, capped = held & (graft.above >= 0)
    cdef int beside = graft.node + held * (graft.sibling - graft.node)
    cdef double soon = graft.least + 0.3 * species.pace[population] / (pace + mover.event_rate)
    cdef double rate = mover.event_rate + pace * max(others_at(mover.lineages, tree, soon), 1)
    self.events[0][i] = tree.count[graft.node]
    self.events[1][i] = held * tree.count[graft.sibling]
    self.events[2][i] = capped * tree.count[graft.joint]
    self.lengths[0][i] = depth - node_depth(tree, species, graft.node)
    self.lengths[1][i] = depth - node_depth(tree, species, beside)
    self.lengths[2][i] = (age - tree.age[capped * graft.above]) * clock - (1 - capped) * 1e30
    self.rate[i] = rate + (held - capped) * mover.event_rate
    self.rate_of_two[i] = rate + held * mover.event_rate
    self.x[i] = (tree.age[graft.joint] - age) * clock
    self.luck[i] = uniform(mover.random)
    self.clock[i] = clock


cdef inline lanes in_lanes(const double* values) noexcept nogil:
    return (<const lanes*>values)[0]


cdef inline void fit_likenesses(const Likenesses* self, lanes* centre, lanes* sharpness) noexcept nogil:
    """By one Newton step from where the branches below would put the joint."""
    cdef lanes room = -in_lanes(self.lengths[2]), unit = spread(1.0) / in_lanes(self.rate_of_two)
    cdef lanes slope = -in_lanes(self.rate), curvature = slope * slope * 1e-6, guess, inverse
    cdef int branch
    guess = (in_lanes(self.events[0]) + in_lanes(self.events[1]) + spread(0.5)) * unit
    guess = guess - (in_lanes(self.lengths[0]) + in_lanes(self.lengths[1])) * 0.5
    guess = lanes_min(lanes_max(guess, unit * 0.25), room * 0.5)
    for branch in range(3):
        inverse = spread(1.0) / (in_lanes(self.lengths[branch]) + guess)
        slope = slope + in_lanes(self.events[branch]) * inverse
        curvature = curvature + in_lanes(self.events[branch]) * inverse * inverse
    centre[0] = lanes_min(lanes_max(guess + slope / curvature, spread(0.0)), room)
    slope = slope - curvature * (centre[0] - guess)  # zero, unless the centre is at an end
    sharpness[0] = lanes_sqrt(curvature) + lanes_max(slope, -slope)


cdef inline lanes t_quantile(lanes z) noexcept nogil:
    """From -1 to 1. The density at quantile q is proportional to (1 - q^2) ^ 1.5."""
    return z / lanes_sqrt(z * z + spread(2.0))


cdef inline void shift_quantiles(Likenesses* self) noexcept nogil:
    cdef lanes centre, sharpness, low, high, old, new, root
    fit_likenesses(self, &centre, &sharpness)
    low = t_quantile(-centre * sharpness)
    high = t_quantile((-in_lanes(self.lengths[2]) - centre) * sharpness)
    old = (in_lanes(self.x) - centre) * sharpness
    new = t_quantile(old) + (high - low) * (in_lanes(self.luck) * (1 - 2 * LEAST_SHIFT) + spread(LEAST_SHIFT))
    new = new - lanes_where(lanes_less(high, new), high - low)
    root = lanes_sqrt(spread(2.0) / (spread(1.0) - new * new))
    (<lanes*>self.step)[0] = (new * root - old) / (sharpness * in_lanes(self.clock))
    root = root / lanes_sqrt(old * old + spread(2.0))
    (<lanes*>self.hastings)[0] = root * root * root
