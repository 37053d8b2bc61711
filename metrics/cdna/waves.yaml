# Block 7: what was launched, how many waves fit on a compute unit, and how they spent their time.

terms:
  workgroup_waves: ceil(Workgroup_Size / $wave_size)
  simd_wave_slots: $max_waves_per_cu / $simd_per_cu
  agprs: first(Accum_VGPR, 0)
  # Registers are handed out in fixed steps. From CDNA 2 on, both vector kinds share one file.
  simd_waves_by_vgprs:
    cdna1: floor(256 / (4 * ceil(max(max(Arch_VGPR, agprs), 1) / 4)))
    default: floor(512 / (8 * ceil(max(Arch_VGPR + agprs, 1) / 8)))
  simd_waves_by_sgprs: floor(800 / (16 * ceil(max(SGPR, 1) / 16)))
  cu_lds_bytes: {cdna4: 163840, default: 65536}
  cu_workgroups_by_lds: floor(cu_lds_bytes / max(LDS_Per_Workgroup, 1))
  # A workgroup of several waves takes one of 16 barriers.
  cu_workgroups_by_size: >-
    min(floor($max_waves_per_cu / workgroup_waves), if(workgroup_waves > 1, 16, $max_waves_per_cu))

counts:
  cycles:  # the sequencer counts in fours
    wave.cycles: [4 * SQ_WAVE_CYCLES, "Cycles for which waves were resident, over all waves"]
    wave.dependency_cycles: [4 * SQ_WAIT_ANY, Wave cycles spent waiting for data or at a barrier]
    wave.issue_wait_cycles: [4 * SQ_WAIT_INST_ANY, Wave cycles spent ready but not picked to issue]
    wave.active_cycles: [4 * SQ_ACTIVE_INST_ANY, Wave cycles spent executing an instruction]

metrics:
  launch.<name>:
    each:
      - {name: grid_size, column: Grid_Size, unit: work-items, what: Threads in the whole launch}
      - {name: workgroup_size, column: Workgroup_Size, unit: work-items, what: Threads in a group}
      - {name: vgprs, column: Arch_VGPR, unit: registers, what: Vector registers for each thread}
      - {name: agprs, column: Accum_VGPR, unit: registers, what: Accumulators for each thread}
      - {name: sgprs, column: SGPR, unit: registers, what: Scalar registers for each wave}
      - {name: lds, column: LDS_Per_Workgroup, unit: bytes, what: LDS for each workgroup}
      - {name: scratch, column: Scratch_Per_Workitem, unit: bytes, what: Stack for each thread}
    formula: <column>
    unit: <unit>
    about: <what>, as the dispatch asked
  launch.workgroups:
    formula: ceil(Grid_Size / Workgroup_Size)
    unit: workgroups
    about: Workgroups in the launch; fewer than there are compute units leaves some idle
  kernel.duration:
    formula: Duration
    unit: ns
    about: Time from the kernel's start to its end
  kernel.cycles:
    formula: cycles
    unit: cycles
    about: Clock cycles in which the GPU was active for the kernel
  wave.saved:
    formula: SQ_WAVES_SAVED
    unit: waves
    about: Waves that were pre-empted and written to memory, which disturbs the other counters
  wave.restored:
    formula: SQ_WAVES_RESTORED
    unit: waves
    about: Pre-empted waves that were brought back
  wave.instructions:
    formula: SQ_INSTS / waves
    unit: instructions/wave
    about: Instructions of every kind that one wave executed
  wave.lifetime:
    formula: wave.cycles / waves
    unit: cycles
    about: How long one wave stayed on its compute unit
  wave.dependency_share:
    formula: 100 * wave.dependency_cycles / wave.cycles
    unit: "%"
    about: Share of a wave's life spent waiting for data or at a barrier

  occupancy.gpu_waves:
    formula: SQ_LEVEL_WAVES_ACCUM / cycles
    unit: waves
    peak: $max_waves_per_cu * $cu_per_gpu
    about: Waves resident on the whole GPU, averaged over the kernel's cycles
  occupancy.waves:
    formula: first(occupancy.gpu_waves, wave.cycles / cycles) / $cu_per_gpu
    unit: waves/CU
    peak: $max_waves_per_cu
    about: Waves resident on one compute unit, averaged over all units and cycles
  occupancy.waves_per_active_cu:
    formula: avg(occupancy.gpu_waves) / cu.active
    unit: waves/CU
    about: Resident waves, shared out over only the compute units that were in use
  occupancy.limit_workgroup:
    formula: workgroup_waves * cu_workgroups_by_size
    unit: waves/CU
    about: The most waves that fit on a compute unit in whole workgroups of this size
  occupancy.limit_<file>:
    each: [{file: vgprs, what: vector}, {file: sgprs, what: scalar}]
    formula: >-
      workgroup_waves
      * floor($simd_per_cu * min(simd_waves_by_<file>, simd_wave_slots) / workgroup_waves)
    unit: waves/CU
    about: The most waves for which a compute unit has <what> registers
  occupancy.limit_lds:
    formula: min(workgroup_waves * cu_workgroups_by_lds, $max_waves_per_cu)
    unit: waves/CU
    about: The most waves whose workgroups fit into a compute unit's LDS

blocks:
  - id: 7
    alias: wavefront
    title: Wavefront
    tables:
      - id: 1
        title: Wavefront Launch Stats
        rows:
          Grid Size: launch.grid_size
          Workgroup Size: launch.workgroup_size
          Total Wavefronts: dispatcher.waves
          Saved Wavefronts: wave.saved
          Restored Wavefronts: wave.restored
          VGPRs: launch.vgprs
          AGPRs: launch.agprs
          SGPRs: launch.sgprs
          LDS Allocation: launch.lds
          Scratch Allocation: launch.scratch
      - id: 2
        title: Wavefront Runtime Stats
        rows:
          Kernel Time: kernel.duration
          Kernel Time (Cycles): kernel.cycles
          Instructions per wavefront: wave.instructions
          Wave Cycles: wave.cycles
          Dependency Wait Cycles: wave.dependency_cycles
          Issue Wait Cycles: wave.issue_wait_cycles
          Active Cycles: wave.active_cycles
          Wavefront Occupancy: occupancy.gpu_waves
      - id: 3
        title: Occupancy and its limits
        rows:
          Achieved: occupancy.waves
          Allowed by Workgroup Size: occupancy.limit_workgroup
          Allowed by VGPRs: occupancy.limit_vgprs
          Allowed by SGPRs: occupancy.limit_sgprs
          Allowed by LDS: occupancy.limit_lds
