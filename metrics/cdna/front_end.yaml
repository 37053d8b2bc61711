# Blocks 5 and 6: the command processor reads packets, and the workgroup manager places their waves.

terms:
  dispatcher_cycles: GRBM_SPI_BUSY / $num_xcd
  engine_dispatcher_cycles: dispatcher_cycles * $se_per_gpu
  pipe_cycles: cycles * $pipes_per_gpu * $se_per_gpu
  pipe_busy_cycles:
    cdna4: SPI_CS0_BUSY + SPI_CS1_BUSY + SPI_CS2_BUSY + SPI_CS3_BUSY
    default: SPI_CSN_BUSY
  pipe_full_cycles: >-
    SPI_CS0_CRAWLER_STALL + SPI_CS1_CRAWLER_STALL + SPI_CS2_CRAWLER_STALL + SPI_CS3_CRAWLER_STALL
  vgpr_setup_cycles:
    cdna4: SPI_VWC0_VDATA_VALID_WR + SPI_VWC1_VDATA_VALID_WR
    default: 4 * SPI_VWC_CSC_WR

metrics:
  command.<part>_utilization:
    each:
      - {part: fetcher, unit: CPF_CPF_STAT, what: the packet fetcher}
      - {part: fetcher_l2, unit: CPF_CPF_TCIU, what: the packet fetcher's port to the L2}
      - {part: processor, unit: CPC_CPC_STAT, what: the packet processor}
      - {part: processor_l2, unit: CPC_CPC_TCIU, what: the packet processor's port to the L2}
      - {part: processor_tlb, unit: CPC_CPC_UTCL2IU, what: the packet processor's port to the TLB}
    formula: 100 * <unit>_BUSY / (<unit>_BUSY + <unit>_IDLE)
    unit: "%"
    about: Share of cycles in which <what> had work
  command.fetcher_<part>:
    each:
      - {part: stall, counter: CPF_CPF_STAT_STALL, what: for any reason}
      - {part: tlb_stall, counter: CPF_CMP_UTCL1_STALL_ON_TRANSLATION, what: for a translation}
    formula: 100 * <counter> / CPF_CPF_STAT_BUSY
    unit: "%"
    about: Share of the packet fetcher's busy cycles spent waiting <what>
  command.fetcher_l2_stall:
    formula: 100 * CPF_CPF_TCIU_STALL / CPF_CPF_TCIU_BUSY
    unit: "%"
    about: Share of its busy cycles in which the fetcher's port to the L2 was held up
  command.processor_<part>:
    each:
      - {part: stall, counter: CPC_CPC_STAT_STALL, what: waiting for any reason}
      - {part: decoding, counter: CPC_ME1_BUSY_FOR_PACKET_DECODE, what: decoding packets}
      - {part: dispatching, counter: CPC_ME1_DC0_SPI_BUSY, what: handing out workgroups}
      - {part: tlb_stall, counter: CPC_UTCL1_STALL_ON_TRANSLATION, what: waiting for a translation}
    formula: 100 * <counter> / CPC_CPC_STAT_BUSY
    unit: "%"
    about: Share of the packet processor's busy cycles spent <what>
  command.sync_queue_full:
    formula: 100 * CPC_SYNC_FIFO_FULL / CPC_SYNC_WRREQ_FIFO_BUSY
    unit: "%"
    about: Share of its busy cycles in which the queue that keeps the dies in step was full
  command.sync_bus_stall:
    formula: 100 * CPC_CANE_STALL / CPC_CANE_BUSY
    unit: "%"
    about: Share of its busy cycles in which the bus between the dies' processors was held up
  command.send_utilization:
    formula: 100 * CPC_TG_SEND / CPC_GD_BUSY
    unit: "%"
    about: Share of the dispatch controller's busy cycles in which it sent a workgroup

  gpu.utilization:
    formula: 100 * GRBM_GUI_ACTIVE / GRBM_COUNT
    unit: "%"
    about: Share of the counted cycles in which any part of the GPU had work
  engine.utilization:
    formula: 100 * SQ_BUSY_CYCLES / (cycles * $se_per_gpu)
    unit: "%"
    about: Share of the kernel's cycles in which a shader engine held a wave, over all engines
  dispatcher.utilization:
    formula: 100 * dispatcher_cycles / cycles
    unit: "%"
    about: Share of the kernel's cycles in which a workgroup manager had work
  dispatcher.pipe_utilization:
    formula: 100 * pipe_busy_cycles / pipe_cycles
    unit: "%"
    about: How busy the scheduler pipes were; one queue uses one pipe, so 25% is usual
  dispatcher.pipe_wave_utilization:
    formula: 100 * SPI_CSC_WAVE_CNT_BUSY / pipe_cycles
    unit: "%"
    about: Share of the scheduler pipes' cycles in which they had waves in flight
  dispatcher.pipe_occupancy:
    formula: >-
      SPI_CSQ_P0_OCCUPANCY + SPI_CSQ_P1_OCCUPANCY + SPI_CSQ_P2_OCCUPANCY + SPI_CSQ_P3_OCCUPANCY
    unit: waves
    about: Waves in flight on the four scheduler pipes, added up over the kernel
  dispatcher.workgroups:
    formula:
      cdna4: >-
        SPI_CS0_NUM_THREADGROUPS + SPI_CS1_NUM_THREADGROUPS
        + SPI_CS2_NUM_THREADGROUPS + SPI_CS3_NUM_THREADGROUPS
      default: SPI_CSN_NUM_THREADGROUPS
    unit: workgroups
    about: Workgroups that were placed on compute units
  dispatcher.waves:
    formula:
      cdna4: SPI_CS0_WAVE + SPI_CS1_WAVE + SPI_CS2_WAVE + SPI_CS3_WAVE
      default: SPI_CSN_WAVE
    unit: waves
    about: Waves that were placed on compute units
  dispatcher.vgpr_setup:
    formula: vgpr_setup_cycles / dispatcher.waves
    unit: cycles/wave
    about: Time taken to fill a new wave's vector registers
  dispatcher.sgpr_setup:
    formula: SPI_SWC_CSC_WR / dispatcher.waves
    unit: cycles/wave
    about: Time taken to fill a new wave's scalar registers
  dispatcher.<part>:
    each:
      - {part: unplaced, count: SPI_RA_REQ_NO_ALLOC_CSN, what: it could not place a workgroup}
      - {part: pipe_unplaced, count: SPI_RA_REQ_NO_ALLOC, what: a pipe's request went unserved}
      - {part: pipe_full, count: pipe_full_cycles, what: a pipe's queue of events was full}
      - {part: resource_stall, count: SPI_RA_RES_STALL_CSN, what: no compute unit had room}
      - {part: scratch_stall, count: SPI_RA_TMP_STALL_CSN, what: scratch memory had run out}
    formula: 100 * <count> / engine_dispatcher_cycles
    unit: "%"
    about: Share of the workgroup manager's busy cycles in which <what>
  # The manager looks at a SIMD every fourth cycle, and a compute unit has four.
  dispatcher.no_<part>:
    each:
      - {part: wave_slots, counter: SPI_RA_WAVE_SIMD_FULL_CSN, what: wave slots}
      - {part: vgprs, counter: SPI_RA_VGPR_SIMD_FULL_CSN, what: vector registers}
      - {part: sgprs, counter: SPI_RA_SGPR_SIMD_FULL_CSN, what: scalar registers}
    formula: 100 * <counter> / cu_cycles
    unit: "%"
    about: Share of SIMD cycles in which a workgroup was turned away for lack of <what>
  dispatcher.full_<part>:
    each:
      - {part: lds, counter: SPI_RA_LDS_CU_FULL_CSN, what: the LDS}
      - {part: barriers, counter: SPI_RA_BAR_CU_FULL_CSN, what: the barriers}
      - {part: workgroups, counter: SPI_RA_TGLIM_CU_FULL_CSN, what: the quota of workgroups}
      - {part: waves, counter: SPI_RA_WVLIM_STALL_CSN, what: the quota of waves}
    formula: 100 * 4 * <counter> / cu_cycles
    unit: "%"
    about: Share of compute unit cycles in which a workgroup found <what> used up

blocks:
  - id: 5
    alias: cpc
    title: Command Processor (CPC/CPF)
    tables:
      - id: 1
        title: Command processor fetcher (CPF)
        rows:
          CPF Utilization: command.fetcher_utilization
          CPF Stall: command.fetcher_stall
          CPF-L2 Utilization: command.fetcher_l2_utilization
          CPF-L2 Stall: command.fetcher_l2_stall
          CPF-UTCL1 Stall: command.fetcher_tlb_stall
      - id: 2
        title: Command processor packet processor (CPC)
        rows:
          CPC SYNC FIFO Full Rate: {cdna4: command.sync_queue_full}
          CPC CANE Stall Rate: {cdna4: command.sync_bus_stall}
          CPC ADC Utilization: {cdna4: command.send_utilization}
          CPC Utilization: command.processor_utilization
          CPC Stall Rate: command.processor_stall
          CPC Packet Decoding Utilization: command.processor_decoding
          CPC-Workgroup Manager Utilization: command.processor_dispatching
          CPC-L2 Utilization: command.processor_l2_utilization
          CPC-UTCL1 Stall: command.processor_tlb_stall
          CPC-UTCL2 Utilization: command.processor_tlb_utilization
  - id: 6
    alias: spi
    title: Workgroup Manager (SPI)
    tables:
      - id: 1
        title: Workgroup manager utilizations
        rows:
          Schedule-Pipe Wave Occupancy: {cdna4: dispatcher.pipe_occupancy}
          Accelerator Utilization: gpu.utilization
          Scheduler-Pipe Utilization: dispatcher.pipe_utilization
          Scheduler-Pipe Wave Utilization: {cdna4: dispatcher.pipe_wave_utilization}
          Workgroup Manager Utilization: dispatcher.utilization
          Shader Engine Utilization: engine.utilization
          SIMD Utilization: cu.utilization
          Dispatched Workgroups: dispatcher.workgroups
          Dispatched Wavefronts: dispatcher.waves
          VGPR Writes: dispatcher.vgpr_setup
          SGPR Writes: dispatcher.sgpr_setup
      - id: 2
        title: Workgroup Manager - Resource Allocation
        rows:
          Not-scheduled Rate (Workgroup Manager): dispatcher.unplaced
          Not-scheduled Rate (Scheduler-Pipe): dispatcher.pipe_unplaced
          Scheduler-Pipe FIFO Full Rate: {cdna4: dispatcher.pipe_full}
          Scheduler-Pipe Stall Rate: dispatcher.resource_stall
          Scratch Stall Rate: dispatcher.scratch_stall
          Insufficient SIMD Waveslots: dispatcher.no_wave_slots
          Insufficient SIMD VGPRs: dispatcher.no_vgprs
          Insufficient SIMD SGPRs: dispatcher.no_sgprs
          Insufficient CU LDS: dispatcher.full_lds
          Insufficient CU Barriers: dispatcher.full_barriers
          Reached CU Workgroup Limit: dispatcher.full_workgroups
          Reached CU Wavefront Limit: dispatcher.full_waves
