# Random streams: numpy's SFC64, stepped inline, with numpy's samplers for the harder distributions.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from numpy.random cimport bitgen_t
from numpy.random.c_distributions cimport binomial_t, random_binomial, random_poisson, random_standard_gamma


cdef struct Random:
    uint64_t state[4]


cdef inline uint64_t random_bits(Random* random) noexcept nogil:
    cdef uint64_t* s = random.state
    cdef uint64_t bits = s[0] + s[1] + s[3]
    s[3] += 1
    s[0] = s[1] ^ (s[1] >> 11)
    s[1] = s[2] + (s[2] << 3)
    s[2] = ((s[2] << 24) | (s[2] >> 40)) + bits
    return bits


cdef inline double uniform(Random* random) noexcept nogil:
    return <int64_t>(random_bits(random) >> 11) * (1.0 / 9007199254740992.0)


cdef inline int random_index(Random* random, int count) noexcept nogil:
    return <int>(uniform(random) * count)


cdef inline int random_round(Random* random, double x) noexcept nogil:
    """A whole number whose mean is x."""
    return <int>(x + uniform(random))


cdef inline double bactrian(Random* random) noexcept nogil:
    """A step of variance 1 that avoids zero: triangular humps at -0.95 and 0.95."""
    cdef uint64_t bits = random_bits(random)
    cdef double hump = (<int64_t>(bits >> 33) - <int64_t>((bits >> 2) & 0x7FFFFFFFU)) * (0.7649 / 2147483648.0)
    return hump + 1.9 * <int>(bits & 1) - 0.95


cdef inline double mixed_bactrian(Random* random) noexcept nogil:
    """A Bactrian step on one of three scales, for quantities whose own scale varies."""
    cdef double[4] scales = [0.35, 1.0, 1.0, 2.8]
    return scales[random_bits(random) >> 62] * bactrian(random)


cdef inline bint metropolis(Random* random, double log_ratio) noexcept nogil:
    """Accept with probability min(1, ratio). NaN is rejected."""
    cdef double chance = uniform(random)  # always drawn, so that rounding near a ratio of 1 leaves the stream alone
    return log_ratio >= 0 or chance < exp(log_ratio)


cdef uint64_t next_bits(void* random) noexcept nogil:
    return random_bits(<Random*>random)


cdef uint32_t next_half(void* random) noexcept nogil:
    return random_bits(<Random*>random) >> 32


cdef double next_uniform(void* random) noexcept nogil:
    return uniform(<Random*>random)


cdef inline bitgen_t* for_numpy(Random* random, bitgen_t* source) noexcept nogil:
    source.state = random
    source.next_uint64 = next_bits
    source.next_uint32 = next_half
    source.next_double = next_uniform
    source.next_raw = next_bits
    return source


cdef double random_gamma(Random* random, double shape) noexcept nogil:
    cdef bitgen_t source
    return random_standard_gamma(for_numpy(random, &source), shape)


cdef int poisson(Random* random, double mean) noexcept nogil:
    cdef bitgen_t source
    return random_poisson(for_numpy(random, &source), mean)


cdef inline int binomial(Random* random, int trials, double part, double whole) noexcept nogil:
    """Successes with probability part / whole."""
    cdef bitgen_t source
    cdef binomial_t cache
    cdef int successes = 0
    if trials <= 24:
        for _ in range(trials):
            successes += uniform(random) * whole < part
        return successes
    if not part > 0:
        return 0
    cache.has_binomial = 0
    # A certainty is drawn too, so that rounding near one leaves the stream alone.
    return random_binomial(for_numpy(random, &source), part / max(part, whole), trials, &cache)


cdef inline int categorical(Random* random, const double* weights, int size) noexcept nogil:
    cdef double total = 0.0, running = 0.0
    cdef int i, choice = 0
    for i in range(size):
        total += weights[i]
    total *= uniform(random)
    for i in range(size - 1):
        running += weights[i]
        choice += running <= total
    return choice


cdef inline uint32_t multinomial(Random* random, int trials, double* weights, int size, int* counts) noexcept nogil:
    """Returns a bit for each outcome that occurred; only those have a count. Uses up the weights."""
    cdef uint32_t occurred = 0
    cdef double total
    cdef int i, likeliest, others
    while trials > 4:
        # One outcome usually takes nearly all.
        total = 0.0
        likeliest = 0
        for i in range(size):
            total += weights[i]
            likeliest = i if weights[i] > weights[likeliest] else likeliest
        others = binomial(random, trials, total - weights[likeliest], total) if total > weights[likeliest] else 0
        counts[likeliest] = trials - others
        occurred |= <uint32_t>(others < trials) << likeliest
        weights[likeliest] = 0.0
        trials = others
    for _ in range(trials):
        i = categorical(random, weights, size)
        counts[i] = counts[i] + 1 if occurred >> i & 1 else 1
        occurred |= <uint32_t>1 << i
    return occurred


cdef inline int next_outcome(uint32_t* occurred) noexcept nogil:
    cdef int outcome = lowest_bit(occurred[0])
    occurred[0] &= occurred[0] - 1
    return outcome
