# Sums of logarithms, taken as products for as long as a double can hold them.

from libc.math cimport INFINITY, NAN, ceil, exp, expm1, fabs, isfinite, log, log1p, sqrt


cdef struct LogSum:
    double product
    double logs


cdef inline void log_clear(LogSum* total) noexcept nogil:
    total.product = 1.0
    total.logs = 0.0


cdef extern from *:
    """
    #define rarely(x) __builtin_expect(!!(x), 0)
    """
    bint rarely(bint) nogil


cdef inline void log_add(LogSum* total, double x, int times) noexcept nogil:
    """Add `times` log(x), for times >= 0."""
    # Look-ups, because branches on a substitution count are unpredictable.
    cdef double square = x * x, fourth = square * square
    cdef double[4] low = [1.0, x, square, square * x]
    cdef double[4] high = [1.0, fourth, fourth * fourth, fourth * fourth * fourth]
    cdef double product = total.product * (low[times & 3] * high[(times >> 2) & 3])
    if rarely((times >= 16) | (not 1e-130 < product < 1e130)):
        total.logs += times * log(x) if times else 0.0
    else:
        total.product = product
        if rarely(not 1e-100 < product < 1e100):
            total.logs += log(product)
            total.product = 1.0


cdef inline double log_value(LogSum* total) noexcept nogil:
    return total.logs + log(total.product)


cdef inline double reflect(double x, double low, double high) noexcept nogil:
    """Fold x into [low, high]. A symmetric step followed by this is still symmetric."""
    cdef double period = 2 * (high - low)
    if low <= x <= high:
        return x
    x = fabs(x - low)
    x -= period * <long long>(x / period)
    return low + min(x, period - x)


cdef inline lanes lanes_log(lanes x) noexcept nogil:
    """Of positive, finite numbers; anything smaller counts as 1e-300. Exact to a few units in the last place."""
    # x = m 2^e with m between the roots of 1/2 and 2, and log m = 2 atanh(s).
    cdef lane_flags bits = bits_of(lanes_max(x, spread(1e-300))) + 0x00095F6200000000LL
    cdef lanes e = from_bits(high_bits(bits, 52) | 0x4330000000000000LL) - spread(4503599627370496.0 + 1023)
    cdef lanes m = from_bits((bits & 0x000FFFFFFFFFFFFFLL) + 0x3FE6A09E00000000LL)
    cdef lanes s = (m - spread(1.0)) / (m + spread(1.0))
    cdef lanes z = s * s, w = z * z, v = w * w
    cdef lanes series = (
        (2.0 + z * (2.0 / 3)) + w * (2.0 / 5 + z * (2.0 / 7))
        + v * ((2.0 / 9 + z * (2.0 / 11)) + w * (2.0 / 13 + z * (2.0 / 15)) + v * (2.0 / 17 + z * (2.0 / 19)))
    )
    return e * 0.6931471805599453 + s * series
