#include "../prelude.h"

// The Euclidean norm of each row of bf16, summed through LDS.
KERNEL row_norms(__global bf16 *restrict out, __global const bf16x4 *restrict in, uint quads) {
    __local float sums[64];
    float sum = 0;
    for (uint i = LANE; i < quads; i += 64) {
        bf16x4 quad = in[GROUP * quads + i];
        for (int k = 0; k < 4; k++)
            sum += (float)quad[k] * (float)quad[k];
    }
    for (uint width = 32; width > 0; width /= 2) {
        sums[LANE] = sum;
        BARRIER();
        if (LANE < width)
            sum += sums[LANE + width];
        BARRIER();
    }
    if (LANE == 0)
        out[GROUP] = (bf16)__builtin_sqrtf(sum);
}
