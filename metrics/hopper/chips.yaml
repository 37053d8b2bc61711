# NVIDIA Hopper. Counters have CUPTI's names, which are also Nsight Compute's. Metrics are named
# as their AMD counterparts: a wave is a warp, a compute unit an SM, and the LDS is shared memory.
# The driver reports each product's clocks and sizes, so no models are listed.

architectures:
  sm_90:
    tags: [hopper]
    facts: {wave_size: 32, max_waves_per_cu: 64, max_workgroups_per_cu: 32,
            registers_per_cu: 65536, lds_bytes_per_cu: 233472}
