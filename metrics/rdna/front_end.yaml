# Blocks 5, 6 and 17: the command processor, the workgroup manager, and the GPU's own busy signals.

counts:
  waves:
    dispatcher.waves: [SPI_CSN_WAVE, Waves that were placed on compute units]

metrics:
  command.<part>:
    each:
      - {part: utilization, counter: STAT_BUSY, what: had work}
      - {part: stall, counter: STAT_STALL, what: was held up}
      - {part: l2_utilization, counter: TCIU_BUSY, what: was using its port to the L2}
      - {part: tlb_utilization, counter: UTCL2IU_BUSY, what: was having addresses translated}
      - {part: flush_utilization, counter: GCRIU_BUSY, what: was flushing caches}
    formula: 100 * CPC_<counter> / CPC_ALWAYS_COUNT
    unit: "%"
    about: Share of cycles in which the command processor <what>
  command.wait_<part>:
    each:
      - {part: registers, counter: WAIT_ON_RCIU_READY, what: to reach a register}
      - {part: read, counter: WAIT_ON_MEM_READ, what: for a read}
      - {part: write, counter: WAIT_ON_MEM_WRITE, what: for a write}
      - {part: packets, counter: ON_DATA_FROM_ROQ, what: for the next packet}
    count: CPC_ME1_STALL_<counter>
    unit: cycles
    about: Cycles in which the command processor's firmware waited <what>
  command.<kind>s:
    each: [{kind: READ, what: Reads}, {kind: WRITE, what: Writes}]
    count: CPC_TCIU_<kind>_REQUEST_SENT_sum
    unit: requests
    about: <what> that the command processor sent to the L2
  command.firmware_hit_rate:
    formula: >-
      100 * CPC_MEC_INSTR_CACHE_HIT_sum
      / (CPC_MEC_INSTR_CACHE_HIT_sum + CPC_MEC_INSTR_CACHE_MISS_sum)
    unit: "%"
    about: Share of the firmware's own instructions that were in its cache
  dispatcher.wave_rate:
    formula: dispatcher.waves / cycles
    unit: waves/cycle
    about: How quickly waves were started
  gpu.utilization:
    formula: 100 * cycles / GRBM_COUNT
    unit: "%"
    about: Share of the counted cycles in which any part of the GPU had work
  gpu.<part>_busy:
    each:
      - {part: command, block: CP, what: the command processor}
      - {part: dispatcher, block: SPI, what: any workgroup manager}
      - {part: address, block: TA, what: any address unit}
      - {part: l2, block: GL2C, what: any L2 channel}
    formula: 100 * GRBM_<block>_BUSY / cycles
    unit: "%"
    about: Share of the kernel's cycles in which <what> had work

blocks:
  - id: 5
    alias: cpc
    title: Command Processor (CPC)
    tables:
      - id: 1
        title: Utilization
        rows:
          Busy: command.utilization
          Stalled: command.stall
          L2 Port Busy: command.l2_utilization
          TLB Port Busy: command.tlb_utilization
          Flushing: command.flush_utilization
      - id: 2
        title: Firmware
        rows:
          Waiting for Registers: command.wait_registers
          Waiting for Reads: command.wait_read
          Waiting for Writes: command.wait_write
          Waiting for Packets: command.wait_packets
          Reads: command.reads
          Writes: command.writes
          Instruction Hit Rate: command.firmware_hit_rate
  - id: 6
    alias: spi
    title: Workgroup Manager (SPI)
    tables:
      - id: 1
        title: Dispatching
        rows:
          Busy: gpu.dispatcher_busy
          Waves: dispatcher.waves
          Wave Rate: dispatcher.wave_rate
  - id: 17
    alias: grbm
    title: GPU Activity (GRBM)
    tables:
      - id: 1
        title: Busy units
        rows:
          GPU: gpu.utilization
          Command Processor: gpu.command_busy
          Address Units: gpu.address_busy
          L2: gpu.l2_busy
