# Blocks 13 and 14: the instruction and scalar data caches, which neighbouring compute units share.
# They are built alike, with lines of 64 bytes.

terms:
  sqc_peak_bandwidth: 64 * gigahertz * $sqc_per_gpu
  scalar_cache_l2_requests: scalar_cache.l2_reads + scalar_cache.l2_writes + scalar_cache.l2_atomics
  scalar_reads: >-
    scalar_cache.reads_1 + scalar_cache.reads_2 + scalar_cache.reads_4 + scalar_cache.reads_8
    + scalar_cache.reads_16

counts:
  requests:
    icache.l2_requests: [SQC_TC_INST_REQ, Lines of code fetched from the L2]
    scalar_cache.reads: [scalar_reads, Scalar loads of every size]
    scalar_cache.atomics: [SQC_DCACHE_ATOMIC, "Scalar atomics, which compilers rarely emit"]
    scalar_cache.l2_reads: [SQC_TC_DATA_READ_REQ, Reads that the scalar cache sent to the L2]
    scalar_cache.l2_writes: [SQC_TC_DATA_WRITE_REQ, Writes that the scalar cache sent to the L2]
    scalar_cache.l2_atomics: [SQC_TC_DATA_ATOMIC_REQ, Atomics that the scalar cache sent to the L2]
  cycles:
    scalar_cache.l2_stall_cycles: [SQC_TC_STALL, Cycles in which the L2 took no request from it]

metrics:
  <cache>.requests:
    each: &caches
      - {cache: icache, sqc: SQC_ICACHE, what: instruction cache}
      - {cache: scalar_cache, sqc: SQC_DCACHE, what: scalar cache}
    count: <sqc>_REQ
    unit: requests
    about: Requests of every kind to the <what>
  <cache>.hits:
    each: *caches
    count: <sqc>_HITS
    unit: requests
    about: Requests that found their line in the <what>
  <cache>.misses:
    each: *caches
    count: <sqc>_MISSES
    unit: requests
    about: Requests that made the <what> fetch a line
  <cache>.repeat_misses:
    each: *caches
    count: <sqc>_MISSES_DUPLICATE
    unit: requests
    about: Requests for a line that the <what> was fetching already
  <cache>.hit_rate:
    each: *caches
    formula: 100 * <cache>.hits / (<cache>.hits + <cache>.misses + <cache>.repeat_misses)
    unit: "%"
    about: Share of look-ups in the <what> that did not have to wait for a line
  <cache>.first_hit_rate:
    each: *caches
    formula: 100 * <cache>.hits / (<cache>.hits + <cache>.misses)
    unit: "%"
    about: Hit rate of the <what>, leaving out requests for lines already on their way
  <cache>.request_hit_rate:
    each: *caches
    formula: 100 * <cache>.hits / <cache>.requests
    unit: "%"
    about: Hits in the <what> as a share of all its requests
  <cache>.latency:
    each: *caches
    formula: <sqc>_INFLIGHT_LEVEL_ACCUM / <sqc>_REQ@<sqc>_INFLIGHT_LEVEL
    unit: cycles
    about: How long a request stayed in the <what>
  <cache>.bandwidth:
    each: *caches
    formula: 64 * <cache>.requests / Duration
    unit: GB/s
    peak: sqc_peak_bandwidth
    about: Traffic through the <what>, taking each request as a whole line
  <cache>.bandwidth_share:
    each: *caches
    formula: 100 * <cache>.bandwidth / sqc_peak_bandwidth
    unit: "%"
    about: Bandwidth of the <what> against its peak
  <cache>.l2_bandwidth_share:
    each: *caches
    formula: 100 * <cache>.l2_bandwidth / (2 * sqc_peak_bandwidth)
    unit: "%"
    about: Traffic between the <what> and the L2, against what the link can carry
  icache.l2_bandwidth:
    formula: 64 * icache.l2_requests / Duration
    unit: GB/s
    about: Code fetched from the L2
  icache.fetch_latency:
    formula: SQ_IFETCH_LEVEL_ACCUM / SQ_IFETCH@SQ_IFETCH_LEVEL
    unit: cycles
    about: How long a wave waited for the instructions it asked for
  scalar_cache.l2_bandwidth:
    formula: 64 * scalar_cache_l2_requests / Duration
    unit: GB/s
    about: Traffic between the scalar cache and the L2
  scalar_cache.reads_<words>:
    each: [{words: 1}, {words: 2}, {words: 4}, {words: 8}, {words: 16}]
    count: SQC_DCACHE_REQ_READ_<words>
    unit: requests
    about: Scalar loads of <words> x 4 bytes

blocks:
  - id: 13
    alias: ins_cache
    title: Instruction Cache
    tables:
      - id: 1
        title: L1I Speed-of-Light
        style: average
        rows:
          Bandwidth Utilization: icache.bandwidth_share
          Cache Hit Rate: icache.hit_rate
          L1I-L2 Bandwidth Utilization: icache.l2_bandwidth_share
      - id: 2
        title: L1I cache accesses
        rows:
          Req: icache.requests
          Hits: icache.hits
          Misses - Non Duplicated: icache.misses
          Misses - Duplicated: icache.repeat_misses
          Cache Hit Rate: icache.hit_rate
          Instruction Fetch Latency: icache.fetch_latency
      - id: 3
        title: L1I <-> L2 interface
        rows:
          L1I-L2 Bandwidth: icache.l2_bandwidth
  - id: 14
    alias: sl1d
    title: Scalar L1 Data Cache
    tables:
      - id: 1
        title: Scalar L1D Speed-of-Light
        style: average
        rows:
          Bandwidth Utilization: scalar_cache.bandwidth_share
          Cache Hit Rate: scalar_cache.hit_rate
          sL1D-L2 BW Utilization: scalar_cache.l2_bandwidth_share
      - id: 2
        title: Scalar L1D cache accesses
        rows:
          Req: scalar_cache.requests
          Hits: scalar_cache.hits
          Misses - Non Duplicated: scalar_cache.misses
          Misses- Duplicated: scalar_cache.repeat_misses
          Cache Hit Rate: scalar_cache.hit_rate
          Read Req (Total): scalar_cache.reads
          Atomic Req: scalar_cache.atomics
          Read Req (1 DWord): scalar_cache.reads_1
          Read Req (2 DWord): scalar_cache.reads_2
          Read Req (4 DWord): scalar_cache.reads_4
          Read Req (8 DWord): scalar_cache.reads_8
          Read Req (16 DWord): scalar_cache.reads_16
      - id: 3
        title: Scalar L1D Cache - L2 Interface
        rows:
          sL1D-L2 BW: scalar_cache.l2_bandwidth
          Read Req: scalar_cache.l2_reads
          Write Req: scalar_cache.l2_writes
          Atomic Req: scalar_cache.l2_atomics
          Stall Cycles: scalar_cache.l2_stall_cycles
