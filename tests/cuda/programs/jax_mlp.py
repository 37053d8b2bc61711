"""A few steps of a two-layer network in JAX."""

import jax
import jax.numpy as jnp


@jax.jit
def forward(x, up, down):
    return jax.nn.gelu(x @ up) @ down


shapes = [(8192, 1024), (1024, 4096), (4096, 1024)]
arrays = [jnp.ones(shape, jnp.bfloat16) for shape in shapes]
for _ in range(8):
    forward(*arrays).block_until_ready()
