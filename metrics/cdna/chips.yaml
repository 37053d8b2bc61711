# AMD Instinct. A model's facts fill the gaps in a workload's sysinfo.csv; clocks are in MHz.

facts: {simd_per_cu: 4, wave_size: 64, max_waves_per_cu: 32, lds_banks_per_cu: 32, pipes_per_gpu: 4}
slots: {SQ: 8, TA: 2, TD: 2, TCP: 4, TCC: 4, CPC: 2, CPF: 2, SPI: 6, GRBM: 2, GDS: 4}
# Counters that a chip lacks, or that are not worth a pass. They are used if a recording has them.
uncollected: [SQC_*_INFLIGHT_LEVEL*]

architectures:
  gfx908:
    tags: [cdna1]
    facts: {max_waves_per_cu: 40, num_xcd: 1, l2_banks: 32, num_memory_channels: 32}
    prefixes: {TCC_EA0_: TCC_EA_}
    uncollected: [SQ_INSTS_VALU_*, SQ_INSTS_MFMA, SQ_VALU_MFMA_BUSY_CYCLES, TD_SPI_STALL*,
                  TCC_EA_*_CREDIT_STALL*]
  gfx90a:
    tags: [cdna2, cdna2+]
    facts: {num_xcd: 1, l2_banks: 32, num_memory_channels: 32}
    prefixes: {TCC_EA0_: TCC_EA_}
    uncollected: [TCC_EA_*_CREDIT_STALL*]
  gfx940: &cdna3
    tags: [cdna3, cdna2+, cdna3+]
    facts: {l2_banks: 16, num_memory_channels: 128}
    uncollected: [TCP_*_LATENCY*, TCC_EA0_*_CREDIT_STALL*]
  gfx941: *cdna3
  gfx942: *cdna3
  gfx950:
    tags: [cdna4, cdna2+, cdna3+]
    facts: {l2_banks: 16, num_memory_channels: 128}

# A workload's model is found by chip id, then by name, then by its count of compute units.
models:
  MI100:
    architectures: [gfx908]
    chip_ids: [29580]
    facts: {cu_per_gpu: 120, se_per_gpu: 8, sqc_per_gpu: 64, max_sclk: 1502, max_mclk: 1200}
  MI210:
    architectures: [gfx90a]
    chip_ids: [29711]
    facts: {cu_per_gpu: 104, se_per_gpu: 8, max_sclk: 1700, max_mclk: 1600}
  MI250:
    architectures: [gfx90a]
    chip_ids: [29708]
    facts: {cu_per_gpu: 104, se_per_gpu: 8, max_sclk: 1700, max_mclk: 1600}
  MI250X:
    architectures: [gfx90a]
    chip_ids: [29704]
    facts: {cu_per_gpu: 110, se_per_gpu: 8, max_sclk: 1700, max_mclk: 1600}
  MI300X:
    architectures: [gfx942, gfx941]
    chip_ids: [29857, 29877, 29865, 29885]
    facts: {cu_per_gpu: 304, se_per_gpu: 32, num_xcd: 8, max_sclk: 2100, max_mclk: 1300}
  MI300A:
    architectures: [gfx942, gfx940]
    chip_ids: [29856, 29876]
    facts: {cu_per_gpu: 228, se_per_gpu: 24, num_xcd: 6, max_sclk: 2100, max_mclk: 1300}
  MI308X:
    architectures: [gfx942]
    chip_ids: [29858, 29878, 29864, 29884]
    facts: {cu_per_gpu: 80, se_per_gpu: 16, num_xcd: 4, max_sclk: 1420, max_mclk: 1300}
  MI325X:
    architectures: [gfx942]
    chip_ids: [29861, 29881]
    facts: {cu_per_gpu: 304, se_per_gpu: 32, num_xcd: 8, max_sclk: 2100, max_mclk: 1500}
  MI350:
    architectures: [gfx950]
    chip_ids: [30112, 30128]
    facts: {cu_per_gpu: 256, se_per_gpu: 32, num_xcd: 8, max_sclk: 2200, max_mclk: 2000}
  MI355:
    architectures: [gfx950]
    chip_ids: [30115, 30131]
    facts: {cu_per_gpu: 256, se_per_gpu: 32, num_xcd: 8, max_sclk: 2400, max_mclk: 2000}
