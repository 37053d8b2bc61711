# Block 12: the local data share.

terms:
  lds_useful_cycles: lds.busy_cycles - lds.bank_conflict_cycles
  lds_bytes: lds_useful_cycles * 4 * $lds_banks_per_cu

counts:
  cycles:
    lds.busy_cycles: [SQ_LDS_IDX_ACTIVE, "Cycles the LDS spent on accesses, conflicts included"]
    lds.atomic_return_cycles: [SQ_LDS_ATOMIC_RETURN, Cycles spent on atomics that give back a value]
    lds.bank_conflict_cycles: [SQ_LDS_BANK_CONFLICT, Extra cycles because lanes shared a bank]
    lds.address_conflict_cycles: [SQ_LDS_ADDR_CONFLICT, Extra cycles as lanes updated one address]
    lds.unaligned_cycles: [SQ_LDS_UNALIGNED_STALL, Extra cycles because an access was not aligned]
    lds.command_queue_full: [SQ_LDS_CMD_FIFO_FULL, Cycles in which the LDS took no more commands]
    lds.data_queue_full: [SQ_LDS_DATA_FIFO_FULL, Cycles in which the LDS took no more data]
  accesses:
    lds.violations: [SQ_LDS_MEM_VIOLATIONS, Accesses outside the workgroup's allocation]

metrics:
  lds.utilization:
    formula: 100 * lds.busy_cycles / cu_cycles
    unit: "%"
    about: Share of compute unit cycles in which the LDS was working
  lds.issue_rate:
    formula: 100 * 2 * SQ_ACTIVE_INST_LDS / cu_cycles
    unit: "%"
    about: How often the SIMDs sent the LDS an instruction, against the most it can take
  lds.bandwidth:
    formula: lds_bytes / Duration
    unit: GB/s
    peak: 128 * cu_gigahertz
    measured: $LDSBw
    about: What the LDS moved if every bank was used in each conflict-free cycle; an upper bound
  lds.bandwidth_share:
    formula: 100 * lds.bandwidth / peak(lds.bandwidth)
    unit: "%"
    about: LDS bandwidth against its peak
  lds.conflicts_per_access:
    formula: lds.bank_conflict_cycles / lds_useful_cycles
    unit: conflicts/access
    peak: 32
    about: Cycles lost to bank conflicts for each cycle of useful work
  lds.conflict_rate:
    formula: 100 * lds.conflicts_per_access / peak(lds.conflicts_per_access)
    unit: "%"
    about: Bank conflicts against the worst case, in which all lanes use one bank
  lds.conflict_share:
    formula: 100 * lds.bank_conflict_cycles / lds.busy_cycles
    unit: "%"
    about: The share of the LDS's work that bank conflicts caused
  lds.latency:
    formula: SQ_INST_LEVEL_LDS_ACCUM / SQ_INSTS_LDS@SQ_INST_LEVEL_LDS
    unit: cycles
    about: Time from the issue of an LDS instruction to its completion
  lds.<kind>_instructions:
    each: &kinds
      - {kind: LOAD, what: loads}
      - {kind: STORE, what: stores}
      - {kind: ATOMIC, what: atomics}
    count: SQ_INSTS_LDS_<kind>
    unit: instructions
    about: LDS instructions that are <what>
  lds.<kind>_bandwidth:
    each: *kinds
    formula: 64 * SQ_INSTS_LDS_<kind>_BANDWIDTH / Duration
    unit: GB/s
    about: Bytes that the active lanes of LDS <what> moved

blocks:
  - id: 12
    alias: lds
    title: Local Data Share (LDS)
    tables:
      - id: 1
        title: LDS Speed-of-Light
        style: average
        rows:
          Utilization: lds.utilization
          Access Rate: lds.issue_rate
          Theoretical Bandwidth Utilization: lds.bandwidth_share
          Bank Conflict Rate: lds.conflict_rate
      - id: 2
        title: LDS Statistics
        rows:
          LDS Instructions: instructions.lds
          LDS LOAD: {cdna4: lds.load_instructions}
          LDS STORE: {cdna4: lds.store_instructions}
          LDS ATOMIC: {cdna4: lds.atomic_instructions}
          LDS LOAD Bandwidth: {cdna4: lds.load_bandwidth}
          LDS STORE Bandwidth: {cdna4: lds.store_bandwidth}
          LDS ATOMIC Bandwidth: {cdna4: lds.atomic_bandwidth}
          Theoretical Bandwidth: lds.bandwidth
          LDS Latency: lds.latency
          Bank Conflicts/Access: lds.conflicts_per_access
          Index Accesses: lds.busy_cycles
          Atomic Return Cycles: lds.atomic_return_cycles
          Bank Conflict: lds.bank_conflict_cycles
          Addr Conflict: lds.address_conflict_cycles
          Unaligned Stall: lds.unaligned_cycles
          Mem Violations: lds.violations
          LDS Command FIFO Full Rate: {cdna4: lds.command_queue_full}
          LDS Data FIFO Full Rate: {cdna4: lds.data_queue_full}
