# Block 3: the figures of the other blocks, drawn along the path from the waves to memory.

memory_chart:
  - - title: Compute units
      inside:
        Active: cu.active
        Waves each: occupancy.waves_per_active_cu
        Vector ALU: instructions.vector
        Matrix: {cdna2+: instructions.matrix}
        Scalar ALU: instructions.salu
        Branch: instructions.branch
  - - title: LDS
      above: {Instr: instructions.lds}
      inside: {Busy: lds.utilization, Latency: lds.latency, Conflicts: lds.conflict_share}
    - title: Vector L1
      above: {Read: l1.reads, Write: l1.writes, Atomic: l1.atomics}
      inside: {Hit: l1.hit_rate, Coalesced: memory.coalescing, Stalled: l1.stall_l2_request}
      below: {Read: l1.l2_reads, Write: l1.l2_writes, Atomic: l1.l2_atomics}
    - title: Scalar L1
      above: {Read: scalar_cache.requests}
      inside: {Hit: scalar_cache.request_hit_rate}
      below: {Read: scalar_cache.l2_reads, Write: scalar_cache.l2_writes}
    - title: Instruction L1
      above: {Fetch: icache.requests}
      inside: {Hit: icache.request_hit_rate, Latency: icache.fetch_latency}
      below: {Fetch: icache.l2_requests}
  - - title: L2
      inside: {Hit: l2.hit_rate, Read: l2.reads, Write: l2.writes, Atomic: l2.atomics}
      below: {Read: fabric.read_bandwidth, Write: fabric.write_bandwidth}
  - - title: Fabric
      inside:
        Read latency: fabric.read_latency
        Write latency: fabric.write_latency
        Atomic latency: fabric.atomic_latency
      below: {Read: fabric.dram_reads, Write: fabric.dram_writes}
  - - title: HBM
      inside: {Reads served: fabric.dram_read_share, Writes served: fabric.dram_write_share}

blocks:
  - id: 3
    alias: memchart
    title: Memory Chart
    tables:
      - id: 1
        title: Memory Chart
        style: rounded
        rows:
          Wavefront Occupancy: occupancy.waves_per_active_cu
          Wave Life: wave.lifetime or 0
          SALU: instructions.salu
          SMEM: instructions.smem
          VALU: instructions.vector
          MFMA: instructions.matrix
          VMEM: instructions.vector_memory
          LDS: instructions.lds
          GWS: instructions.gds
          BR: instructions.branch
          Active CUs: cu.active
          Num CUs: cu.count
          VGPR: launch.vgprs
          SGPR: launch.sgprs
          LDS Allocation: launch.lds
          Scratch Allocation: launch.scratch
          Wavefronts: dispatcher.waves
          Workgroups: dispatcher.workgroups
          LDS Req: instructions.lds
          LDS Util: lds.utilization
          LDS Latency: lds.latency
          VL1 Rd: l1.reads
          VL1 Wr: l1.writes
          VL1 Atomic: l1.atomics
          VL1 Hit: l1.hit_rate
          VL1 Lat: l1.latency
          VL1 Coalesce: l1.lane_merging
          VL1 Stall: l1.stall_l2_request
          VL1_L2 Rd: l1.l2_reads
          VL1_L2 Wr: l1.l2_writes
          VL1_L2 Atomic: l1.l2_atomics
          sL1D Rd: scalar_cache.requests
          sL1D Hit: scalar_cache.request_hit_rate
          sL1D Lat: scalar_cache.latency
          sL1D_L2 Rd: scalar_cache.l2_reads
          sL1D_L2 Wr: scalar_cache.l2_writes
          sL1D_L2 Atomic: scalar_cache.l2_atomics
          IL1 Fetch: icache.requests
          IL1 Hit: icache.request_hit_rate
          IL1 Lat: icache.latency
          IL1_L2 Rd: icache.l2_requests
          L2 Rd: l2.reads
          L2 Wr: l2.writes
          L2 Atomic: l2.atomics
          L2 Hit: l2.hit_rate or 0
          L2 Rd Lat: l1.l2_read_latency
          L2 Wr Lat: l1.l2_write_latency
          Fabric_L2 Rd: fabric.reads
          Fabric_L2 Wr: fabric.writes
          Fabric_L2 Atomic: fabric.atomics
          Fabric Rd Lat: fabric.read_latency or 0
          Fabric Wr Lat: fabric.write_latency or 0
          Fabric Atomic Lat: fabric.atomic_latency or 0
          HBM Rd: fabric.dram_reads
          HBM Wr: fabric.dram_writes
