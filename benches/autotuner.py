"""Tile sizes, warps and stages drawn as an autotuner would, for the production corpus's `generate --cases`.

`AUTOTUNER_SEED` and `AUTOTUNER_DRAWS` choose them.
"""

import os
import random

import cases  # type: ignore[import-not-found]


def add_matmul(rng: random.Random) -> None:
    element = rng.choice(["f16", "bf16"])
    rows, columns = rng.choice([32, 64, 128, 256]), rng.choice([32, 64, 128, 256])
    depth, stages = rng.choice([32, 64, 128]), rng.choice([1, 2, 3])
    warps = rng.choice([4, 8] if rows * columns > 64 * 128 else [1, 2, 4, 8])
    transposed = rng.random() < 0.7
    name = f"matmul_{element}_{rows}x{columns}x{depth}_w{warps}_s{stages}_{'nt' if transposed else 'nn'}"
    settings = {"BM": rows, "BN": columns, "BK": depth, "warps": warps, "trans": transposed}
    cases.case(name, t=getattr(cases, element), options={"num_stages": stages}, **settings)(cases.matmul)


def add_attention(rng: random.Random) -> None:
    element, width = rng.choice(["f16", "bf16"]), rng.choice([32, 64, 128])
    rows, warps, stages = rng.choice([64, 128]), rng.choice([2, 4, 8]), rng.choice([1, 2])
    causal = rng.random() < 0.5
    name = f"attn_{element}_{rows}x{width}_w{warps}_s{stages}{'_causal' * causal}"
    settings = {"d": width, "BM": rows, "warps": warps, "causal": causal}
    cases.case(name, t=getattr(cases, element), options={"num_stages": stages}, **settings)(cases.attn_fwd)


def draw(seed: int, count: int) -> None:
    rng = random.Random(seed)
    cases.CASES.clear()
    for number in range(count):
        (add_attention if number % 3 == 2 else add_matmul)(rng)


draw(int(os.environ.get("AUTOTUNER_SEED", "1")), int(os.environ.get("AUTOTUNER_DRAWS", "6")))
