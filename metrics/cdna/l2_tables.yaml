# Blocks 17 and 18: the metrics of l2.yaml and fabric.yaml, for the whole L2 and for each channel.

blocks:
  - id: 17
    alias: l2
    title: L2 Cache
    tables:
      - id: 1
        title: L2 Speed-of-Light
        style: average
        rows:
          Utilization: l2.utilization
          Peak Bandwidth: l2.bandwidth_share
          Hit Rate: l2.hit_rate or 0
          L2-Fabric Read BW: fabric.read_bandwidth
          L2-Fabric Write and Atomic BW: fabric.write_bandwidth
          HBM Bandwidth: dram.peak_bandwidth
      - id: 2
        title: L2-Fabric interface metrics
        rows:
          Read BW: {cdna1: fabric.read_bytes, default: fabric.read_bandwidth}
          HBM Read Traffic: fabric.dram_read_share
          Remote Read Traffic: fabric.remote_read_share
          Uncached Read Traffic: fabric.uncached_read_share
          Write and Atomic BW: {cdna1: fabric.write_bytes, default: fabric.write_bandwidth}
          HBM Write and Atomic Traffic: fabric.dram_write_share
          Remote Write and Atomic Traffic: fabric.remote_write_share
          Atomic Traffic: fabric.atomic_share
          Uncached Write and Atomic Traffic: fabric.uncached_write_share
          Read Latency: fabric.read_latency
          Write and Atomic Latency: fabric.write_latency
          Atomic Latency: fabric.atomic_latency
          Read Stall: {cdna4: fabric.read_stall}
          Write Stall: {cdna4: fabric.write_stall}
      - id: 3
        title: L2 Cache Accesses
        rows:
          Bandwidth: l2.bandwidth
          Read Bandwidth: {cdna4: l2.read_bandwidth}
          Write Bandwidth: {cdna4: l2.write_bandwidth}
          Atomic Bandwidth: {cdna4: l2.atomic_bandwidth}
          Req: l2.requests
          Read Req: l2.reads
          Write Req: l2.writes
          Atomic Req: l2.atomics
          Streaming Req: l2.streaming
          Bypass Req: {cdna4: l2.bypassing}
          Probe Req: l2.probes
          Input Buffer Req: {cdna4: l2.input_requests}
          Cache Hit: l2.hit_rate
          Hits: l2.hits
          Misses: l2.misses
          Writeback: l2.writebacks
          Writeback (Internal): l2.own_writebacks
          Writeback (vL1D Req): l2.ordered_writebacks
          Evict (Internal): l2.own_evictions
          Evict (vL1D Req): l2.ordered_evictions
          NC Req: l2.requests_nc
          UC Req: l2.requests_uc
          CC Req: l2.requests_cc
          RW Req: l2.requests_rw
      - id: 4
        title: L2 Cache Stalls
        only: cdna4
        rows:
          Stalled on Latency FIFO: l2.miss_queue_full
          Stalled on Write Data FIFO: l2.write_queue_full
          Input Buffer Stalled on L2: l2.input_stall_cycles
      - id: 5
        title: L2 - Fabric Interface stalls
        rows:
          Read - PCIe Stall: {cdna4: fabric.read_stall_io}
          Read - Infinity Fabric Stall: {cdna4: fabric.read_stall_gmi}
          Read - HBM Stall: {cdna4: fabric.read_stall_dram}
          Write - PCIe Stall: {cdna4: fabric.write_stall_io}
          Write - Infinity Fabric Stall: {cdna4: fabric.write_stall_gmi}
          Write - HBM Stall: {cdna4: fabric.write_stall_dram}
          Write - Credit Starvation: fabric.write_limit
      - id: 6
        title: L2 - Fabric interface detailed metrics
        rows:
          Read (32B): fabric.reads_32
          Read (64B): fabric.reads_64
          Read (128B): {gfx942: fabric.reads_128, cdna4: fabric.reads_128}
          Read (Uncached): fabric.uncached_reads
          HBM Read: fabric.dram_reads
          Remote Read: fabric.remote_reads
          Read Bandwidth - PCIe: {cdna4: fabric.read_bandwidth_io}
          Read Bandwidth - Infinity Fabric™: {cdna4: fabric.read_bandwidth_gmi}
          Read Bandwidth - HBM: {cdna4: fabric.read_bandwidth_dram}
          Write and Atomic (32B): fabric.writes_32
          Write and Atomic (Uncached): fabric.uncached_writes
          Write and Atomic (64B): fabric.writes_64
          HBM Write and Atomic: {cdna4: fabric.dram_plain_writes, default: fabric.dram_writes}
          Remote Write and Atomic: fabric.remote_writes
          Write Bandwidth - PCIe: {cdna4: fabric.write_bandwidth_io}
          Write Bandwidth - Infinity Fabric™: {cdna4: fabric.write_bandwidth_gmi}
          Write Bandwidth - HBM: {cdna4: fabric.write_bandwidth_dram}
          Atomic: fabric.atomics
          Atomic - HBM: {cdna4: fabric.dram_atomics}
          Atomic Bandwidth - PCIe: {cdna4: fabric.atomic_bandwidth_io}
          Atomic Bandwidth - Infinity Fabric™: {cdna4: fabric.atomic_bandwidth_gmi}
          Atomic Bandwidth - HBM: {cdna4: fabric.atomic_bandwidth_dram}

  - id: 18
    alias: l2_per_channel
    title: L2 Cache (per Channel)
    tables:
      - id: 1
        title: Aggregate Stats (All channels)
        style: spread
        rows: {L2 Cache Hit Rate: l2.channel_hit_rate}
      - id: 2
        title: L2 Cache Hit Rate (pct)
        style: quartiles
        channels: {Hit Rate: l2.hit_rate}
      - id: 3
        title: L2 Requests (per normUnit)
        style: quartiles
        channels: {Requests: l2.requests}
      - id: 4
        title: L2 Requests (per normUnit)
        style: average
        channels: {L2 Read: l2.reads, L2 Write: l2.writes, L2 Atomic: l2.atomics}
      - id: 5
        title: L2-Fabric Requests (per normUnit)
        style: average
        channels:
          L2-Fabric Read: fabric.reads
          L2-Fabric Write and Atomic: fabric.writes
          L2-Fabric Atomic: fabric.atomics
      - id: 6
        title: L2-Fabric Read Latency (Cycles)
        style: quartiles
        channels: {Latency: fabric.read_latency}
      - id: 7
        title: L2-Fabric Write and Atomic Latency (Cycles)
        style: quartiles
        channels: {Latency: fabric.write_latency}
      - id: 8
        title: L2-Fabric Atomic Latency (Cycles)
        style: quartiles
        channels: {Latency: fabric.atomic_latency or 0}
      - id: 9
        title: L2-Fabric Read Stall (Cycles per normUnit)
        style: average
        channels:
          L2-Fabric Read Stall (PCIe): fabric.read_stall_cycles_io
          L2-Fabric Read Stall (Infinity Fabric™): fabric.read_stall_cycles_gmi
          L2-Fabric Read Stall (HBM): fabric.read_stall_cycles_dram
      - id: 10
        title: L2-Fabric Write and Atomic Stall (Cycles per normUnit)
        style: average
        channels:
          L2-Fabric Write Stall (PCIe): fabric.write_stall_cycles_io
          L2-Fabric Write Stall (Infinity Fabric™): fabric.write_stall_cycles_gmi
          L2-Fabric Write Stall (HBM): fabric.write_stall_cycles_dram
          L2-Fabric Write Starve: fabric.write_limit_cycles
      - id: 12
        title: L2-Fabric (128B read requests per normUnit)
        style: quartiles
        channels: {Requests: fabric.bubble_reads}
