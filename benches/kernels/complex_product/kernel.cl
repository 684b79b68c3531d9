#include "../prelude.h"

// Products of complex numbers whose parts are the halves of one register.
KERNEL complex_product(__global bf16x2 *restrict out, __global const bf16x2 *restrict a,
                       __global const bf16x2 *restrict b) {
    uint i = INDEX;
    bf16x2 p = a[i], q = b[i];
    float real = (float)p.x * (float)q.x - (float)p.y * (float)q.y;
    float imaginary = (float)p.x * (float)q.y + (float)p.y * (float)q.x;
    out[i] = (bf16x2){(bf16)real, (bf16)imaginary};
}
