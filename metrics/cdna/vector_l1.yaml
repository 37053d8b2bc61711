# Block 16: each compute unit's vector data cache, and its address translation.

terms:
  l1_line_bytes: {cdna3+: 128, default: 64}
  l1_bytes: l1_line_bytes * l1.line_accesses
  l1_clocked_cycles: TCP_GATE_EN1_sum
  l1_requests_to_l2: l1.l2_reads + l1.l2_writes + l1.l2_atomics
  l1_returning_atomics: TCP_TCC_ATOMIC_WITH_RET_REQ_sum
  l1_posted_atomics: TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum
  lane_quads: address.instructions * $wave_size / 4
  lane_atomics: TCP_TOTAL_ATOMIC_WITH_RET_sum + TCP_TOTAL_ATOMIC_WITHOUT_RET_sum

counts:
  requests:
    l1.requests: [TCP_TOTAL_ACCESSES_sum, Requests from the address unit after it merged lanes]
    l1.reads: [TCP_TOTAL_READ_sum, Read requests from the address unit]
    l1.writes: [TCP_TOTAL_WRITE_sum, Write requests from the address unit]
    l1.atomics: [lane_atomics, Atomic requests from the address unit]
    l1.line_accesses: [TCP_TOTAL_CACHE_ACCESSES_sum, Cache lines that were looked up]
    l1.hits: [l1.line_accesses - l1_requests_to_l2, Look-ups that sent nothing on to the L2]
    l1.invalidations: [TCP_TOTAL_WRITEBACK_INVALIDATES_sum, Orders to empty the cache]
    l1.l2_reads: [TCP_TCC_READ_REQ_sum, Reads that missed and went to the L2]
    l1.l2_writes: [TCP_TCC_WRITE_REQ_sum, "Writes, all of which go through to the L2"]
    l1.l2_atomics: [l1_returning_atomics + l1_posted_atomics, "Atomics, which the L2 carries out"]
    tlb.requests: [TCP_UTCL1_REQUEST_sum, Addresses that the L1 asked to have translated]
    tlb.in_flight: [TCP_CLIENT_UTCL1_INFLIGHT_sum, "Open translations, added up over cycles"]
    tlb.hits: [TCP_UTCL1_TRANSLATION_HIT_sum, Translations found in the first-level TLB]
    tlb.misses: [TCP_UTCL1_TRANSLATION_MISS_sum, Translations asked of the second-level TLB]
    tlb.repeat_misses:
      [TCP_UTCL1_TRANSLATION_MISS_UNDER_MISS_sum, Misses on a page that was being fetched already]
    tlb.permission_misses:
      [TCP_UTCL1_PERMISSION_MISS_sum, Translations found without the right that the access needs]
  cycles:
    l1.latency_cycles: [TCP_TCP_LATENCY_sum, "Time that instructions spent in the L1, added up"]
    l1.l2_read_cycles: [TCP_TCC_READ_REQ_LATENCY_sum, "Time that reads waited for the L2, added up"]
    l1.l2_write_cycles:
      [TCP_TCC_WRITE_REQ_LATENCY_sum, "Time that writes waited for the L2, added up"]

metrics:
  l1.hit_rate:
    formula: 100 * l1.hits / l1.line_accesses
    unit: "%"
    about: Share of line look-ups that the L1 served alone; writes never are
  l1.bandwidth:
    formula: l1_bytes / Duration
    unit: GB/s
    peak: l1_line_bytes * cu_gigahertz
    measured: $L1Bw
    about: Traffic through the L1 caches, taking each look-up as a whole line
  l1.bandwidth_share:
    formula: 100 * l1.bandwidth / peak(l1.bandwidth)
    unit: "%"
    about: L1 bandwidth against its peak
  l1.utilization:
    formula: 100 * TCP_GATE_EN2_sum / l1_clocked_cycles
    unit: "%"
    about: Share of its clocked cycles in which the L1 had a request in hand
  l1.lane_merging:
    formula: 100 * lane_quads / l1.requests
    unit: "%"
    about: From 25% to 100% as neighbouring lanes merge in fours; lanes of over 4 bytes never do
  memory.coalescing:
    formula: 100 * min(lane_quads, l1.line_accesses) / l1.line_accesses
    unit: "%"
    about: 100% if four lanes share a cache line, at any width; 25% if each lane needs its own
  l1.l2_bandwidth:
    formula: (l1_line_bytes * l1.l2_reads + 64 * (l1.l2_writes + l1.l2_atomics)) / Duration
    unit: GB/s
    about: Traffic between the L1 caches and the L2
  l1.latency:
    formula: l1.latency_cycles / TCP_TA_TCP_STATE_READ_sum
    unit: cycles
    about: How long a memory instruction stayed in the L1, misses included
  l1.l2_read_latency:
    formula: l1.l2_read_cycles / (l1.l2_reads + l1_returning_atomics)
    unit: cycles
    about: How long the L1 waited for data from the L2
  l1.l2_write_latency:
    formula: l1.l2_write_cycles / (l1.l2_writes + l1_posted_atomics)
    unit: cycles
    about: How long the L1 waited for the L2 to acknowledge a write
  l1.stall_<part>:
    each:
      - {part: l2_data, counter: PENDING_STALL_CYCLES, what: for a line on its way from the L2}
      - {part: l2_request, counter: TCR_TCP_STALL_CYCLES, what: for the L2 to take a request}
      - {part: address, counter: TCP_TA_ADDR_STALL_CYCLES, what: before it took another address}
      - {part: data, counter: TCP_TA_DATA_STALL_CYCLES, what: before it took more data}
      - {part: latency_queue, counter: LFIFO_STALL_CYCLES, what: for room among the open misses}
      - {part: request_queue, counter: RFIFO_STALL_CYCLES, what: for room among the requests}
      - {part: read_return, counter: TCR_RDRET_STALL, what: to write a returned line}
      - {part: read_tags, counter: READ_TAGCONFLICT_STALL_CYCLES, what: on reads to one set}
      - {part: write_tags, counter: WRITE_TAGCONFLICT_STALL_CYCLES, what: on writes to one set}
      - {part: atomic_tags, counter: ATOMIC_TAGCONFLICT_STALL_CYCLES, what: on atomics to one set}
    formula: 100 * TCP_<counter>_sum / l1_clocked_cycles
    unit: "%"
    about: Share of its clocked cycles in which the L1 waited <what>
  l1.tag_bank_<bank>:
    each: [{bank: 0}, {bank: 1}, {bank: 2}, {bank: 3}]
    count: TCP_TAGRAM<bank>_REQ_sum
    unit: requests
    about: Look-ups in tag bank <bank>; uneven banks point to an unlucky stride
  l1.l2_reads_<type>:
    each: &memory_types
      - {type: NC, what: non-coherently cached}
      - {type: UC, what: uncached}
      - {type: CC, what: coherently cached}
      - {type: RW, what: ordinary read-write}
    count: TCP_TCC_<type>_READ_REQ_sum
    unit: requests
    about: Reads of <what> memory sent to the L2
  l1.l2_writes_<type>:
    each: *memory_types
    count: TCP_TCC_<type>_WRITE_REQ_sum
    unit: requests
    about: Writes to <what> memory sent to the L2
  l1.l2_atomics_<type>:
    each: *memory_types
    count: TCP_TCC_<type>_ATOMIC_REQ_sum
    unit: requests
    about: Atomics on <what> memory sent to the L2
  tlb.hit_rate:
    formula: 100 * tlb.hits / tlb.requests
    unit: "%"
    about: Share of translations found in the first-level TLB
  tlb.stall_<part>:
    each:
      - {part: in_flight, counter: STALL_INFLIGHT_MAX, what: too many translations were open}
      - {part: misses, counter: STALL_MULTI_MISS, what: several misses came at once}
      - {part: ordering, counter: SERIALIZATION_STALL, what: requests had to be kept in order}
      - {part: thrashing, counter: THRASHING_STALL, what: entries were evicting one another}
      - {part: queue, counter: LFIFO_FULL, what: its queue of misses was full}
      - {part: not_resident, counter: STALL_LFIFO_NO_RES, what: the oldest miss had no answer yet}
      - {part: credits, counter: STALL_UTCL2_REQ_OUT_OF_CREDITS, what: the next level took no more}
    count: TCP_UTCL1_<counter>_sum
    unit: cycles
    about: Cycles in which the first-level TLB stood still because <what>

blocks:
  - id: 16
    alias: vl1d
    title: Vector L1 Data Cache
    tables:
      - id: 1
        title: vL1D Speed-of-Light
        style: average
        rows:
          Hit rate: l1.hit_rate
          Bandwidth Utilization: l1.bandwidth_share
          Utilization: l1.utilization
          Coalescing: l1.lane_merging
          Cache Line Sharing: memory.coalescing
      - id: 2
        title: vL1D cache stall metrics
        style: quartiles
        rows:
          Stalled on L2 Data: l1.stall_l2_data
          Stalled on L2 Req: l1.stall_l2_request
          Stalled on Address: {cdna4: l1.stall_address}
          Stalled on Data: {cdna4: l1.stall_data}
          Stalled on Latency FIFO: {cdna4: l1.stall_latency_queue}
          Stalled on Request FIFO: {cdna4: l1.stall_request_queue}
          Stalled on Read Return: {cdna4: l1.stall_read_return}
          Tag RAM Stall (Read): l1.stall_read_tags
          Tag RAM Stall (Write): l1.stall_write_tags
          Tag RAM Stall (Atomic): l1.stall_atomic_tags
      - id: 3
        title: vL1D cache access metrics
        rows:
          Total Req: l1.requests
          Read Req: l1.reads
          Write Req: l1.writes
          Atomic Req: l1.atomics
          Cache BW: l1.bandwidth
          Cache Hit Rate: l1.hit_rate
          Cache Accesses: l1.line_accesses
          Cache Hits: l1.hits
          Invalidations: l1.invalidations
          L1-L2 BW: l1.l2_bandwidth
          Tag RAM 0 Req: {cdna4: l1.tag_bank_0}
          Tag RAM 1 Req: {cdna4: l1.tag_bank_1}
          Tag RAM 2 Req: {cdna4: l1.tag_bank_2}
          Tag RAM 3 Req: {cdna4: l1.tag_bank_3}
          L1-L2 Read: l1.l2_reads
          L1-L2 Write: l1.l2_writes
          L1-L2 Atomic: l1.l2_atomics
          L1 Access Latency: {cdna4: l1.latency_cycles, cdna3: ~, default: l1.latency}
          L1-L2 Read Latency: {cdna4: l1.l2_read_cycles, cdna3: ~, default: l1.l2_read_latency}
          L1-L2 Write Latency: {cdna4: l1.l2_write_cycles, cdna3: ~, default: l1.l2_write_latency}
      - id: 4
        title: L1D - L2 Transactions
        rows:
          NC - Read: l1.l2_reads_nc
          UC - Read: l1.l2_reads_uc
          CC - Read: l1.l2_reads_cc
          RW - Read: l1.l2_reads_rw
          RW - Write: l1.l2_writes_rw
          NC - Write: l1.l2_writes_nc
          UC - Write: l1.l2_writes_uc
          CC - Write: l1.l2_writes_cc
          NC - Atomic: l1.l2_atomics_nc
          UC - Atomic: l1.l2_atomics_uc
          CC - Atomic: l1.l2_atomics_cc
          RW - Atomic: l1.l2_atomics_rw
      - id: 5
        title: L1 Unified Translation Cache (UTCL1)
        rows:
          Req: tlb.requests
          Inflight Req: {cdna4: tlb.in_flight}
          Hit Ratio: tlb.hit_rate
          Hits: tlb.hits
          Translation Misses: tlb.misses
          Misses under Translation Miss: {cdna4: tlb.repeat_misses}
          Permission Misses: tlb.permission_misses
      - id: 6
        title: L1D Addr Translation Stalls
        only: cdna4
        rows:
          Cache Full Stall: tlb.stall_in_flight
          Cache Miss Stall: tlb.stall_misses
          Serialization Stall: tlb.stall_ordering
          Thrashing Stall: tlb.stall_thrashing
          Latency FIFO Stall: tlb.stall_queue
          Resident Page Full Stall: tlb.stall_not_resident
          UTCL2 Stall: tlb.stall_credits
