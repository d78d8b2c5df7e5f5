# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# What the kernels share: inline arithmetic, and the declarations of _recurrence.py, which
# explains them.

cimport cython
from libc.math cimport INFINITY, exp, fabs, log1p
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

ctypedef struct Step:  # A row of Topology.steps
    int64_t first_entry, end_entry, width_before, width_after, first_label

ctypedef struct Block:  # A row of Blocks.rows
    int64_t start, end, segment, segment_start, segment_end, checkpoint, at_true_start, at_true_end

ctypedef struct Bases:  # A CpG counts if its C does.
    int64_t c, g, cpg

ctypedef struct Leg:
    int64_t start, moves, span, step, width, row
    bint dense
    double* weights
    const uint8_t* data
    int64_t first_bit, bits_per_move, first_key
    uint64_t mask

@cython.final
cdef class Steps:
    cdef bint linear, best
    cdef double zero, one, floor, lift
    cdef int64_t letters, bits, order, contexts, width, span, first_class_step
    cdef int64_t[:, ::1] rows
    cdef int64_t[::1] clean_steps
    cdef int32_t[::1] entry_from, entry_to, labels, clean_labels
    cdef double[::1] weights, end_weights, dense, transposed, steady

@cython.final
cdef class Plan:
    cdef Steps steps
    cdef const uint8_t[::1] data
    cdef int64_t[:, ::1] unknown, blocks
    cdef Block block
    cdef Leg* legs
    cdef int64_t leg_count, last_row, last_width, next_checkpoint

@cython.final
cdef class Trellis:
    cdef Steps steps
    cdef readonly Plan plan
    cdef double[::1] forward_checkpoints, backward_checkpoints, scores
    cdef double[::1] alpha, beta, inner_alpha, inner_beta, scratch
    cdef int64_t lifts
    cdef readonly int64_t dead_end

cdef Step* step_at(Plan plan, int64_t position) noexcept nogil
cdef void take_block(Trellis trellis, int64_t index, bint strides) noexcept nogil
cdef void fill_forward(Trellis trellis) noexcept nogil
cdef void fill_backward(Trellis trellis) noexcept nogil
cdef Leg look_inside(Trellis trellis, Leg leg, int64_t first, int64_t end, bint both) noexcept nogil

cdef inline double times(double a, double b, bint linear) noexcept nogil:
    return a * b if linear else a + b

cdef inline double plus(double a, double b, bint linear, bint best) noexcept nogil:
    if linear:
        return a + b
    cdef double larger = max(a, b)
    return larger if best or larger == -INFINITY else larger + log1p(exp(-fabs(a - b)))

cdef inline double share(double part, double whole, bint linear) noexcept nogil:
    return part / whole if linear else exp(part - whole)

cdef inline int64_t bits_at(const uint8_t* data, int64_t bit, uint64_t mask) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, data + (bit >> 3), 8)
    return word >> (bit & 7) & mask

cdef inline int64_t key_of(Leg leg, int64_t move) noexcept nogil:
    return leg.first_key + bits_at(leg.data, leg.first_bit + move * leg.bits_per_move, leg.mask)

cdef inline Step* step_of(Steps steps, Leg leg, int64_t move) noexcept nogil:
    cdef int64_t number = leg.step if leg.step >= 0 else steps.clean_steps[key_of(leg, move)]
    return <Step*> &steps.rows[number, 0]

# On symbols of two bits, a word of flags has one in the lower bit of each pair, for up to 28.

cdef inline uint64_t flags_of(const uint8_t* data, int64_t first, int64_t count, int symbol) noexcept nogil:
    cdef uint64_t ones = 0x5555555555555555
    cdef uint64_t differing = bits_at(data, 2 * first, <uint64_t> -1) ^ symbol * ones
    return ~(differing | differing >> 1) & ones >> (64 - 2 * count)

cdef inline int64_t count_flags(uint64_t flags) noexcept nogil:
    flags = (flags + (flags >> 2)) & <uint64_t> 0x3333333333333333
    flags = (flags + (flags >> 4)) & <uint64_t> 0x0F0F0F0F0F0F0F0F
    return flags * <uint64_t> 0x0101010101010101 >> 56

cdef inline Bases count_bases(const uint8_t* data, int64_t start, int64_t end, int c, int g) noexcept nogil:
    cdef Bases found = Bases(0, 0, 0)
    cdef uint64_t is_c
    while start < end:
        is_c = flags_of(data, start, min(28, end - start), c)
        found.c += count_flags(is_c)
        found.g += count_flags(flags_of(data, start, min(28, end - start), g))
        found.cpg += count_flags(is_c & flags_of(data, start, 29, g) >> 2)
        start += 28
    return found
