# What Python reads: each input of the model, as an expression. docs/rule-reference.md has their
# meanings and units.
version: 2

inputs:
  duration: duration_ns
  fixed: max(fixed_share, between_kernels) * duration_ns
  least_time: gpu.launch_ns + first(fill_latencies * gpu.dram_latency / clock_hz * ns_per_s, 0)
  clock: clock_hz
  sm_cycles: sm_cycles
  balance: sm_balance
  warps: active_warps
  blocks: grid_size
  threads: block_size
  registers: registers
  shared_bytes: first(shared_per_block, 0) + first(shared_driver, 0)
  own_shared_bytes: shared_per_block
  resident_blocks: resident_blocks
  occupancy: occupancy
  tensor_busy: tensor_work
  reread_bytes: sector_bytes * site.repeated_loads
  l2_bytes: l2_size
  filled_bytes: first(l1_fill_bytes, sector_bytes * l2_read_sectors)
  sms: usable_sms
  reach: cluster_reach
  warps_per_sm: first(max_warps, unclustered_blocks * warps_per_block / possible_occupancy)
  blocks_per_sm: min(barrier_block_cap, blocks_by_slots, cluster_block_cap)
  shared_per_sm: first(max_shared, gpu.shared_per_sm)
  major: cc_major
  minor: cc_minor
  dram_bytes: dram_bytes
  dram_peak: dram_peak
  output_bytes: sector_bytes * ideal_store_sectors
  few_samples: few_samples
  least_gain: least_gain
  least_later_gain: max(least_gain, later_step_gain)
  least_redesign_gain: max(least_gain, redesign_gain)
  least_saving: worthwhile_ns
  root_share: root_gain_share
  has_totals: launch.is_kernel and memory_load_is_known and (known(issued_share) or known(sm_throughput))
  limiting_load: limiting_load
  least_gap: done_headroom
  least_trial_gain: trial_gain
  mix_is_known: first(launch.unknown_opcodes <= unknown_opcode_share, 1)

  # The counts that fixes change, and that rules read back as `now.NAME`.
  instructions: first(warp_instructions, issued_share * issue_slots)
  memory_instructions: first(lsu_instructions, pipe_lsu * sm_cycles / 2)
  global_loads: load_requests
  global_stores: store_requests
  access_bytes: >-
    first(site.global_bytes / site.global_accesses,
    (ideal_load_sectors + ideal_store_sectors) / (load_requests + store_requests))
  shared_loads: first(op.shared_load, shared_load_count)
  barriers: op.barrier
  memory_rounds: memory_rounds
  load_sectors: load_sectors
  store_sectors: store_sectors
  ideal_load_sectors: ideal_load_sectors
  ideal_store_sectors: ideal_store_sectors
  sector_efficiency: sector_efficiency
  atomic_sectors: global_atomic_sectors
  l2_read_sectors: l2_read_sectors + (first(remote_bytes / sector_bytes, 0) if gpu.has_system_l2 else 0)
  l2_write_sectors: l2_write_sectors
  dram_read: dram_read
  dram_written: dram_written
  device_wavefronts: l1_wavefronts * device_l1_share
  shared_wavefronts: min(shared_passes, l1_wavefronts)
  excess_wavefronts: min(excess_wavefronts, l1_wavefronts * shared_l1_share)
