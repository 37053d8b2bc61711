# The L2 cache, which all compute units of a die share. l2_tables.yaml lays these metrics out.

terms:
  l2_line_bytes: {cdna1: 64, default: 128}
  l2_busy_cycles: TCC_BUSY_sum
  l2_peak_bandwidth: l2_line_bytes * gigahertz * $total_l2_chan

counts:
  requests:
    l2.requests: [TCC_REQ_sum, Requests from every client]
    l2.reads: [TCC_READ_sum, Read requests that reached the L2]
    l2.writes: [TCC_WRITE_sum, Write requests that reached the L2]
    l2.atomics: [TCC_ATOMIC_sum, Atomic requests that reached the L2]
    l2.streaming: [TCC_STREAMING_REQ_sum, Requests marked as not worth keeping in the cache]
    l2.bypassing: [TCC_BYPASS_REQ_sum, Requests that went round the cache]
    l2.probes: [TCC_PROBE_sum, Coherence checks from outside the GPU]
    l2.input_requests: [TCC_IB_REQ_sum, "Requests as they arrived, before any were split"]
    l2.hits: [TCC_HIT_sum, Requests whose line was there or on its way]
    l2.misses: [TCC_MISS_sum, "Requests whose line was not there, uncached ones included"]
  lines:
    l2.writebacks: [TCC_WRITEBACK_sum, Changed lines written to memory for any reason]
    l2.own_writebacks: [TCC_NORMAL_WRITEBACK_sum, Changed lines that the L2 chose to write out]
    l2.ordered_writebacks: [TCC_ALL_TC_OP_WB_WRITEBACK_sum, Changed lines written out by a flush]
    l2.own_evictions: [TCC_NORMAL_EVICT_sum, Lines dropped to make room]
    l2.ordered_evictions: [TCC_ALL_TC_OP_INV_EVICT_sum, Lines dropped by an invalidation]
  cycles:
    l2.miss_queue_full: [TCC_LATENCY_FIFO_FULL_sum, Cycles without room for another open miss]
    l2.write_queue_full: [TCC_SRC_FIFO_FULL_sum, Cycles without room for more data to write]
    l2.input_stall_cycles: [TCC_IB_STALL_sum, Cycles in which arriving requests were held back]

metrics:
  l2.utilization:
    formula: 100 * l2_busy_cycles / (cycles * $total_l2_chan)
    unit: "%"
    about: Share of the kernel's cycles in which an L2 channel had work, over all channels
  l2.bandwidth:
    formula: l2_line_bytes * l2.requests / Duration
    unit: GB/s
    # A CDNA 2 channel moves half a line in a cycle.
    peak: {cdna2: l2_peak_bandwidth / 2, default: l2_peak_bandwidth}
    about: Traffic through the L2, taking each request as a whole line
  l2.bandwidth_share:
    formula: 100 * l2.bandwidth / l2_peak_bandwidth
    unit: "%"
    about: L2 requests against the peak of one for each channel and cycle
  l2.hit_rate:
    formula: 100 * l2.hits / (l2.hits + l2.misses)
    unit: "%"
    about: Share of requests that the L2 served without going to memory
  l2.channel_hit_rate:
    formula: 100 * channels(l2.hits) / channels(l2.hits + l2.misses)
    unit: "%"
    about: The L2 hit rate, from the counters of all the channels that were recorded
  l2.<kind>_bandwidth:
    each: [{kind: READ, what: reads}, {kind: WRITE, what: writes}, {kind: ATOMIC, what: atomics}]
    formula: 32 * TCC_<kind>_SECTORS_sum / Duration
    unit: GB/s
    about: Traffic of <what> in the L2, counting only the 32-byte sectors they touch
  l2.requests_<type>:
    each:
      - {type: NC, what: non-coherently cached}
      - {type: UC, what: uncached}
      - {type: CC, what: coherently cached}
      - {type: RW, what: ordinary read-write}
    count: TCC_<type>_REQ_sum
    unit: requests
    about: L2 requests for <what> memory
