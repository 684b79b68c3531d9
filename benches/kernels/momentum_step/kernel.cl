#include "../prelude.h"

// A step of gradient descent with momentum, on four bf16 weights at a time.
KERNEL momentum_step(__global bf16x4 *restrict weights, __global bf16x4 *restrict velocities,
                     __global const bf16x4 *restrict gradients, float decay, float rate, uint count) {
    uint i = INDEX;
    if (i >= count)
        return;
    bf16x4 weight = weights[i], velocity = velocities[i], gradient = gradients[i];
    for (int k = 0; k < 4; k++) {
        velocity[k] = (bf16)(decay * (float)velocity[k] + (float)gradient[k]);
        weight[k] = (bf16)((float)weight[k] - rate * (float)velocity[k]);
    }
    weights[i] = weight;
    velocities[i] = velocity;
}
