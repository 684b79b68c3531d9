#include "../prelude.h"

// Maxima of neighbouring f16 pairs in two rows, stored interleaved: mostly a matter of moving halves.
KERNEL pool_transposed(__global f16x4 *restrict out, __global const f16x4 *restrict in) {
    uint i = INDEX;
    f16x4 upper = in[2 * i], lower = in[2 * i + 1];
    out[i] = (f16x4){__builtin_fmaxf16(upper.x, upper.y), __builtin_fmaxf16(lower.x, lower.y),
                     __builtin_fmaxf16(upper.z, upper.w), __builtin_fmaxf16(lower.z, lower.w)};
}
