# Four doubles side by side. GCC and Clang turn their arithmetic into whatever vector instructions the build allows.

cdef extern from *:
    """
    typedef double lanes __attribute__((vector_size(32), aligned(8), may_alias));
    typedef long long lane_flags __attribute__((vector_size(32), aligned(8), may_alias));
    #define lanes_of(a, b, c, d) ((lanes){a, b, c, d})
    #define flags_of(a, b, c, d) ((lane_flags){a, b, c, d})
    #define lane_total(x) (((x)[0] + (x)[1]) + ((x)[2] + (x)[3]))
    typedef unsigned long long lane_words __attribute__((vector_size(32)));
    #define bits_of(x) ((lane_flags)(x))
    #define from_bits(x) ((lanes)(x))
    #define high_bits(x, shift) ((lane_flags)((lane_words)(x) >> (shift)))
    #define either_of_pair(f) ((f) | flags_of((f)[1], (f)[0], (f)[3], (f)[2]))
    #define either_half(f) ((f) | flags_of((f)[2], (f)[3], (f)[0], (f)[1]))
    #define first_flag(f) ((f)[0])
    #define lane(x, i) ((x)[i])
    #define lanes_pick(f, a, b) ((lanes)(((f) & (lane_flags)(a)) | (~(f) & (lane_flags)(b))))
    #define lanes_less(a, b) ((lane_flags)((a) < (b)))
    #define lanes_equal(a, b) ((lane_flags)((a) == (b)))
    #define lanes_where(f, a) ((lanes)((f) & (lane_flags)(a)))
    #ifdef __AVX2__
    #define flag_bits(f) __builtin_ia32_movmskpd256((lanes)(f))
    #define lanes_sqrt(x) __builtin_ia32_sqrtpd256(x)
    #define lanes_min(a, b) __builtin_ia32_minpd256(a, b)
    #define lanes_max(a, b) __builtin_ia32_maxpd256(a, b)
    #else
    #define flag_bits(f) lane_total((f) & flags_of(1, 2, 4, 8))
    #define lanes_sqrt(x) lanes_of(sqrt((x)[0]), sqrt((x)[1]), sqrt((x)[2]), sqrt((x)[3]))
    #define lanes_min(a, b) lanes_pick(lanes_less(a, b), a, b)
    #define lanes_max(a, b) lanes_pick(lanes_less(b, a), a, b)
    #endif
    """
    ctypedef double lanes
    ctypedef long long lane_flags  # all ones for true, which is -1
    lanes lanes_of(double, double, double, double) nogil
    lane_flags flags_of(long long, long long, long long, long long) nogil
    lane_flags bits_of(lanes) nogil
    lanes from_bits(lane_flags) nogil
    lane_flags high_bits(lane_flags, int) nogil
    lane_flags either_of_pair(lane_flags) nogil
    lane_flags either_half(lane_flags) nogil
    long long first_flag(lane_flags) nogil
    double lane(lanes, int) nogil
    double lane_total(lanes) nogil
    long long flag_total "lane_total" (lane_flags) nogil
    unsigned int flag_bits(lane_flags) nogil  # lane i as bit i
    int lowest_bit "__builtin_ctzll" (unsigned long long) nogil
    int count_bits "__builtin_popcountll" (unsigned long long) nogil
    lane_flags lanes_less(lanes, lanes) nogil
    lane_flags lanes_equal(lanes, lanes) nogil
    lane_flags flags_equal "lanes_equal" (lane_flags, lane_flags) nogil
    lanes lanes_where(lane_flags, lanes) nogil
    lanes lanes_pick(lane_flags, lanes, lanes) nogil
    lanes lanes_sqrt(lanes) nogil
    lanes lanes_min(lanes, lanes) nogil
    lanes lanes_max(lanes, lanes) nogil


cdef enum:
    LANES = 4


cdef inline lanes spread(double x) noexcept nogil:
    return lanes_of(x, x, x, x)


cdef inline int padded(int count) noexcept nogil:
    return (count + LANES - 1) // LANES * LANES


cdef inline double lane_least(lanes x) noexcept nogil:
    return min(min(lane(x, 0), lane(x, 1)), min(lane(x, 2), lane(x, 3)))


cdef inline lane_flags any_lane(lane_flags bits) noexcept nogil:
    """In every lane, the bits that are set in any."""
    bits = either_of_pair(bits)
    return either_half(bits)
