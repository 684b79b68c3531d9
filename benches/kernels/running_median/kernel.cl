#include "../prelude.h"

// The median of three down each column of f16, with the window rotating through a loop.
KERNEL running_median(__global f16 *restrict out, __global const f16 *restrict in, uint rows) {
    uint column = INDEX;
    f16 oldest = in[column], middle = oldest;
#pragma nounroll
    for (uint row = 0; row < rows; row++) {
        f16 newest = in[row * 128 + column];
        f16 low = oldest < middle ? oldest : middle, high = oldest < middle ? middle : oldest;
        out[row * 128 + column] = newest < low ? low : newest > high ? high : newest;
        oldest = middle;
        middle = newest;
    }
}
