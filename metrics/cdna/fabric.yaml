# What leaves the L2 for the fabric, and so for HBM, another GPU or the host.
# The two sides of a difference can come from different passes, so differences stop at zero.

terms:
  bubble_reads: {cdna3: TCC_BUBBLE_sum, default: 0}
  middle_reads:
    cdna4: TCC_EA0_RDREQ_64B_sum
    default: fabric.reads - fabric.reads_32 - bubble_reads
  long_reads: {cdna4: TCC_EA0_RDREQ_128B_sum, default: bubble_reads}
  short_writes: fabric.writes - fabric.writes_64
  read_credit_stalls: >-
    fabric.read_stall_cycles_io + fabric.read_stall_cycles_gmi + fabric.read_stall_cycles_dram

counts:
  requests:
    fabric.reads: [TCC_EA0_RDREQ_sum, Reads that the L2 sent to the fabric]
    fabric.reads_32: [TCC_EA0_RDREQ_32B_sum, Fabric reads of 32 bytes]
    fabric.reads_64: ["max(middle_reads, 0)", Fabric reads of 64 bytes]
    fabric.reads_128: [long_reads, Fabric reads of 128 bytes]
    fabric.bubble_reads: [TCC_BUBBLE_sum, Fabric reads of 128 bytes sent as a pair of halves]
    fabric.uncached_reads: [TCC_EA0_RD_UNCACHED_32B_sum, 32-byte pieces read from uncached memory]
    fabric.dram_reads: [TCC_EA0_RDREQ_DRAM_sum, Fabric reads for this GPU's own memory]
    fabric.remote_reads:
      ["max(fabric.reads - fabric.dram_reads, 0)", Fabric reads for the host or another GPU]
    fabric.writes: [TCC_EA0_WRREQ_sum, Writes and atomics that the L2 sent to the fabric]
    fabric.writes_32: ["max(short_writes, 0)", Fabric writes and atomics of 32 bytes]
    fabric.writes_64: [TCC_EA0_WRREQ_64B_sum, Fabric writes and atomics of 64 bytes]
    fabric.uncached_writes: [TCC_EA0_WR_UNCACHED_32B_sum, 32-byte pieces written without caching]
    fabric.dram_writes: [TCC_EA0_WRREQ_DRAM_sum, Writes and atomics for this GPU's own memory]
    fabric.dram_plain_writes: [TCC_EA0_WRREQ_WRITE_DRAM_sum, Writes alone for this GPU's own memory]
    fabric.remote_writes:
      ["max(fabric.writes - fabric.dram_writes, 0)", Writes and atomics for the host or another GPU]
    fabric.atomics: [TCC_EA0_ATOMIC_sum, Atomics that had to be done outside the L2]
    fabric.dram_atomics: [TCC_EA0_WRREQ_ATOMIC_DRAM_sum, Fabric atomics on this GPU's own memory]
  bytes:
    fabric.read_bytes:
      [32 * fabric.reads_32 + 64 * middle_reads + 128 * long_reads, Data that the L2 fetched]
    fabric.write_bytes: [32 * short_writes + 64 * fabric.writes_64, Data that the L2 sent out]
  cycles:
    fabric.write_limit_cycles:
      [TCC_TOO_MANY_EA_WRREQS_STALL_sum, Cycles in which the L2 had all the open writes it may have]

metrics:
  dram.peak_bandwidth:
    formula: 32 * $num_memory_channels * $max_mclk / 1000
    unit: GB/s
    about: What the memory channels can carry at their highest clock
  fabric.<way>_bandwidth:
    each: &ways
      - {way: read, requests: RDREQ, what: reads}
      - {way: write, requests: WRREQ, what: writes and atomics}
    formula: fabric.<way>_bytes / Duration
    unit: GB/s
    peak: dram.peak_bandwidth
    about: Traffic of <what> between the L2 and the fabric
  fabric.dram_<way>_share:
    each: *ways
    formula: 100 * min(fabric.dram_<way>s, fabric.<way>s) / fabric.<way>s
    unit: "%"
    about: Share of fabric <what> that went to this GPU's own memory
  fabric.remote_<way>_share:
    each: *ways
    formula: 100 * fabric.remote_<way>s / fabric.<way>s
    unit: "%"
    about: Share of fabric <what> that went to the host or another GPU
  fabric.uncached_<way>_share:
    each: *ways
    formula: 100 * fabric.uncached_<way>s / fabric.<way>s
    unit: "%"
    about: Uncached 32-byte pieces against all fabric <what>; longer requests count more than once
  fabric.<way>_latency:
    each: *ways
    formula: TCC_EA0_<requests>_LEVEL_sum / fabric.<way>s
    unit: cycles
    about: How long the L2 waited for the fabric to finish its <what>
  fabric.atomic_share:
    formula: 100 * fabric.atomics / fabric.writes
    unit: "%"
    about: Share of fabric writes that were atomics, as on fine-grained memory
  fabric.atomic_latency:
    formula: TCC_EA0_ATOMIC_LEVEL_sum / fabric.atomics
    unit: cycles
    about: How long the L2 waited for the fabric to finish an atomic
  fabric.<part>:
    each:
      - {part: read_stall, count: read_credit_stalls, what: the fabric took no read}
      - {part: write_stall, count: TCC_EA0_WRREQ_STALL_sum, what: the fabric took no write}
      - {part: write_limit, count: fabric.write_limit_cycles, what: it had too many open writes}
    formula: 100 * <count> / l2_busy_cycles
    unit: "%"
    about: Share of the L2's busy cycles in which <what>
  fabric.read_stall_cycles_<link>:
    each: &links
      - {link: IO, what: a PCIe device or the host}
      - {link: GMI, what: a peer on Infinity Fabric}
      - {link: DRAM, what: this GPU's own memory}
    count: TCC_EA0_RDREQ_<link>_CREDIT_STALL_sum
    unit: cycles
    about: Cycles in which <what> could take no more reads
  fabric.write_stall_cycles_<link>:
    each: *links
    count: TCC_EA0_WRREQ_<link>_CREDIT_STALL_sum
    unit: cycles
    about: Cycles in which <what> could take no more writes
  fabric.read_stall_<link>:
    each: *links
    formula: 100 * fabric.read_stall_cycles_<link> / l2_busy_cycles
    unit: "%"
    about: Share of the L2's busy cycles in which <what> could take no more reads
  fabric.write_stall_<link>:
    each: *links
    formula: 100 * fabric.write_stall_cycles_<link> / l2_busy_cycles
    unit: "%"
    about: Share of the L2's busy cycles in which <what> could take no more writes
  fabric.read_bandwidth_<link>:
    each: *links
    formula: 32 * TCC_EA0_RDREQ_<link>_32B_sum / Duration
    unit: GB/s
    about: Traffic of reads from <what>
  fabric.write_bandwidth_<link>:
    each: *links
    formula: 32 * TCC_EA0_WRREQ_WRITE_<link>_32B_sum / Duration
    unit: GB/s
    about: Traffic of writes to <what>
  fabric.atomic_bandwidth_<link>:
    each: *links
    formula: 32 * TCC_EA0_WRREQ_ATOMIC_<link>_32B_sum / Duration
    unit: GB/s
    about: Traffic of atomics to <what>
