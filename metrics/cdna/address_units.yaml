# Block 15: the units on either side of the vector L1. One works out each lane's address, and the
# other hands the data back. Spills are buffer instructions, but so are some ordinary loads.

terms:
  returned_loads: TD_LOAD_WAVEFRONT_sum - data_return.writes - data_return.atomics

counts:
  instructions:
    address.instructions: [TA_TOTAL_WAVEFRONTS_sum, Memory instructions of every kind]
    address.buffer_coalescable:
      [TA_BUFFER_COALESCEABLE_WAVEFRONTS_sum, Buffer instructions whose lanes could be merged]
    data_return.coalescable: [TD_COALESCABLE_WAVEFRONT_sum, Instructions handled as merged lanes]
    data_return.reads: [returned_loads, Loads whose data was handed back]
    data_return.writes: [TD_STORE_WAVEFRONT_sum, Stores that passed through the return path]
    data_return.atomics: [TD_ATOMIC_WAVEFRONT_sum, Atomics that passed through the return path]
    data_return.write_acks: [TD_WRITE_ACKT_WAVEFRONT_sum, Stores that were acknowledged]
  cycles:
    address.address_queue_full:
      [SQ_VMEM_TA_ADDR_FIFO_FULL, Cycles in which waves could hand over no more addresses]
    address.command_queue_full:
      [SQ_VMEM_TA_CMD_FIFO_FULL, Cycles in which waves could hand over no more commands]
    address.data_queue_full:
      [SQ_VMEM_WR_TA_DATA_FIFO_FULL, Cycles in which waves could hand over no more data to store]
    address.buffer_cycles: [TA_BUFFER_TOTAL_CYCLES_sum, Cycles spent on buffer instructions]
    address.buffer_merged_read_cycles:
      [TA_BUFFER_COALESCED_READ_CYCLES_sum, Cycles spent on buffer loads with merged lanes]
    address.buffer_merged_write_cycles:
      [TA_BUFFER_COALESCED_WRITE_CYCLES_sum, Cycles spent on buffer stores with merged lanes]

metrics:
  address.global<part>:
    each: &accesses
      - {part: "", kind: "", what: instructions of every kind}
      - {part: _reads, kind: READ_, what: loads}
      - {part: _reads_to_lds, kind: READ_LDS_, what: loads that go straight into the LDS}
      - {part: _writes, kind: WRITE_, what: stores}
      - {part: _atomics, kind: ATOMIC_, what: atomics}
    count: TA_FLAT_<kind>WAVEFRONTS_sum
    unit: instructions
    about: Global and flat <what>
  address.buffer<part>:
    each: *accesses
    count: TA_BUFFER_<kind>WAVEFRONTS_sum
    unit: instructions
    about: Buffer <what>, those for spills and the stack among them
  address.<part>:
    each:
      - {part: utilization, counter: TA_TA_BUSY, what: had work}
      - {part: address_stall, counter: TA_ADDR_STALLED_BY_TC_CYCLES, what: held back an address}
      - {part: data_stall, counter: TA_DATA_STALLED_BY_TC_CYCLES, what: held back data for the L1}
      - {part: return_stall, counter: TA_ADDR_STALLED_BY_TD_CYCLES, what: waited on the return path}
    formula: 100 * <counter>_sum / cu_cycles
    unit: "%"
    about: Share of compute unit cycles in which the address unit <what>
  data_return.<part>:
    each:
      - {part: utilization, counter: TD_TD_BUSY, what: had work or was waiting for some}
      - {part: cache_stall, counter: TD_TC_STALL, what: waited for data from the L1}
      - {part: launch_stall, counter: TD_SPI_STALL, what: waited while a new wave was set up}
    formula: 100 * <counter>_sum / cu_cycles
    unit: "%"
    about: Share of compute unit cycles in which the return path <what>

blocks:
  - id: 15
    alias: tatd
    title: Address Processing Unit and Data Return Path (TA/TD)
    tables:
      - id: 1
        title: Busy and stall metrics
        rows:
          Address Processing Unit Busy: address.utilization
          Address Stall: address.address_stall
          Data Stall: address.data_stall
          Data-Processor → Address Stall: address.return_stall
          Sequencer → TA Address Stall: {cdna2+: address.address_queue_full}
          Sequencer → TA Command Stall: {cdna2+: address.command_queue_full}
          Sequencer → TA Data Stall: {cdna2+: address.data_queue_full}
      - id: 2
        title: Instruction counts
        rows:
          Total Instructions: address.instructions
          Global/Generic Instructions: address.global
          Global/Generic Read Instructions: address.global_reads
          Global/Generic Read Instructions for LDS: {cdna4: address.global_reads_to_lds}
          Global/Generic Write Instructions: address.global_writes
          Global/Generic Atomic Instructions: address.global_atomics
          Spill/Stack Instructions: address.buffer
          Spill/Stack Read Instructions: address.buffer_reads
          Spill/Stack Read Instructions for LDS: {cdna4: address.buffer_reads_to_lds}
          Spill/Stack Write Instructions: address.buffer_writes
          Spill/Stack Atomic Instructions: address.buffer_atomics
      - id: 3
        title: Spill and stack metrics
        rows:
          Spill/Stack Total Cycles: address.buffer_cycles
          Spill/Stack Coalesced Read: address.buffer_merged_read_cycles
          Spill/Stack Coalesced Write: address.buffer_merged_write_cycles
      - id: 4
        title: Vector L1 data-return path or Texture Data (TD)
        rows:
          Data-Return Busy: data_return.utilization
          Cache RAM → Data-Return Stall: data_return.cache_stall
          Workgroup manager → Data-Return Stall: data_return.launch_stall
          Coalescable Instructions: data_return.coalescable
          Read Instructions: data_return.reads
          Write Instructions: data_return.writes
          Atomic Instructions: data_return.atomics
          Write Ack Instructions: {cdna4: data_return.write_acks}
