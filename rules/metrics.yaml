# Aliases for Nsight Compute's metrics. The first name that a report has is used. `labels` are the
# names on the details page. The `collect` command asks for an alias's first name, for all of them
# where GPUs differ, or for none where the analysis can do without. `otherwise` works a value out
# where a GPU has no counter for it.
version: 2

metrics:
  # The launch and the device. These cost no profiling pass.
  cc_major: {names: [device__attribute_compute_capability_major]}
  cc_minor: {names: [device__attribute_compute_capability_minor]}
  sm_count: {names: [launch__sm_count, device__attribute_multiprocessor_count], labels: ["# SMs"]}
  max_warps: {names: [device__attribute_max_warps_per_multiprocessor]}
  max_shared: {names: [device__attribute_max_shared_memory_per_multiprocessor]}
  l2_size: {names: [device__attribute_l2_cache_size]}
  link_rate: {names: [device__attribute_gpu_pci_ext_gpu_link_rate]}
  link_width: {names: [device__attribute_gpu_pci_ext_gpu_link_width]}
  slot_rate: {names: [device__attribute_gpu_pci_ext_downstream_link_rate]}
  slot_width: {names: [device__attribute_gpu_pci_ext_downstream_link_width]}
  c2c_present: {names: [c2clink__present]}
  host_atomics: {names: [device__attribute_host_native_atomic_supported]}
  integrated: {names: [device__attribute_integrated]}
  chip_id: {names: [device__attribute_chip]}
  fp64_ratio: {names: [device__attribute_single_to_double_precision_perf_ratio]}
  allocated_bytes: {names: [profiler__replayer_bytes_mem_accessible.avg], collect: none}
  grid_size: {names: [launch__grid_size], labels: ["Grid Size [count]"]}
  block_size: {names: [launch__block_size], labels: ["Block Size [count]"]}
  registers: {names: [launch__registers_per_thread], labels: [Registers Per Thread]}
  shared_static: {names: [launch__shared_mem_per_block_static], labels: [Static Shared Memory Per Block]}
  shared_dynamic: {names: [launch__shared_mem_per_block_dynamic], labels: [Dynamic Shared Memory Per Block]}
  shared_driver: {names: [launch__shared_mem_per_block_driver], labels: [Driver Shared Memory Per Block]}
  waves: {names: [launch__waves_per_multiprocessor], labels: [Waves Per SM]}
  blocks_by_slots: {names: [launch__occupancy_limit_blocks], labels: [Block Limit SM]}
  blocks_by_registers: {names: [launch__occupancy_limit_registers], labels: [Block Limit Registers]}
  blocks_by_shared: {names: [launch__occupancy_limit_shared_mem], labels: [Block Limit Shared Mem]}
  blocks_by_warps: {names: [launch__occupancy_limit_warps], labels: [Block Limit Warps]}
  blocks_by_barriers: {names: [launch__occupancy_limit_barriers], labels: [Block Limit Barriers]}
  barrier_count: {names: [launch__barrier_count]}
  cluster_size: {names: [launch__cluster_size], labels: [Cluster Size]}
  resident_clusters: {names: [launch__cluster_max_active], labels: [Max Active Clusters]}

  # Time.
  duration_ns: {names: [gpu__time_duration.sum], labels: [Duration]}
  cycles: {names: [sm__cycles_elapsed.avg, gpc__cycles_elapsed.max], labels: [Elapsed Cycles]}
  clock_hz:
    names: [sm__cycles_elapsed.avg.per_second, gpc__cycles_elapsed.avg.per_second]
    labels: [SM Frequency]
  sm_active: {names: [sm__cycles_active.avg], labels: [SM Active Cycles]}
  sm_active_max: {names: [sm__cycles_active.max]}
  scheduler_active: {names: [smsp__cycles_active.avg], labels: [Average SMSP Active Cycles]}

  # Warps and instructions.
  occupancy:
    names: [sm__warps_active.avg.pct_of_peak_sustained_active]
    labels: ["Achieved Occupancy [%]"]
    percent: true
  possible_occupancy:
    names: [sm__maximum_warps_per_active_cycle_pct]
    labels: ["Theoretical Occupancy [%]"]
    percent: true
  active_warps: {names: [sm__warps_active.avg.per_cycle_active], labels: [Achieved Active Warps Per SM]}
  issue_share: {names: [sm__issue_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  issue_while_active:
    names: [smsp__issue_active.avg.pct_of_peak_sustained_active]
    labels: ["One or More Eligible [%]"]
    percent: true
  warp_instructions:
    names: [smsp__inst_executed.sum, inst_executed]
    labels: [Executed Instructions]
    otherwise: issue_share * issue_slots  # few instructions issue twice
  scheduler_instructions: {names: [smsp__inst_executed.avg]}
  scheduler_instructions_max: {names: [smsp__inst_executed.max]}
  active_lanes:
    names: [smsp__thread_inst_executed_per_inst_executed.ratio]
    labels: [Avg. Active Threads Per Warp]
  working_lanes:
    names: [smsp__thread_inst_executed_pred_on_per_inst_executed.ratio]
    labels: [Avg. Not Predicated Off Threads Per Warp]
  sample_count: {names: [smsp__pcsamp_sample_count]}

  # How busy each unit is.
  sm_throughput:
    names: [sm__throughput.avg.pct_of_peak_sustained_elapsed]
    labels: ["Compute (SM) Throughput [%]", "SM [%]"]
    percent: true
    collect: none
  memory_throughput:
    names: [gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed]
    labels: ["Memory Throughput [%]", "Memory [%]"]
    percent: true
    collect: none
  dram_throughput:
    names:
      - gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed
      - dram__throughput.avg.pct_of_peak_sustained_elapsed
    labels: ["DRAM Throughput [%]", "SOL DRAM [%]"]
    percent: true
    otherwise: system_memory_busy if is_integrated else unknown
  controller_reads: {names: [mcc__dram_throughput_srcnode_gpu_op_read.avg.pct_of_peak_sustained_elapsed], percent: true}
  controller_writes: {names: [mcc__dram_throughput_srcnode_gpu_op_write.avg.pct_of_peak_sustained_elapsed], percent: true}
  l2_throughput:
    names: [lts__throughput.avg.pct_of_peak_sustained_elapsed]
    labels: ["L2 Cache Throughput [%]", "SOL L2 Cache [%]"]
    percent: true
  l2_tags: {names: [lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed], percent: true}
  l2_input: {names: [lts__xbar2lts_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  l2_output: {names: [lts__lts2xbar_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  l2_atomics: {names: [lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  l2_atomics_max: {names: [lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed], percent: true}
  l2_slices: {names: [device__attribute_l2s_count]}
  l1_throughput_active:
    names: [l1tex__throughput.avg.pct_of_peak_sustained_active]
    labels: ["L1/TEX Cache Throughput [%]", "SOL L1/TEX Cache [%]"]
    percent: true
    collect: none
  l1_data: {names: [l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed], percent: true}
  l1_requests: {names: [l1tex__m_l1tex2xbar_req_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  l1_fills: {names: [l1tex__m_xbar2l1tex_read_sectors.avg.pct_of_peak_sustained_elapsed], percent: true}
  l1_fill_bytes: {names: [l1tex__m_xbar2l1tex_read_bytes.sum]}
  texture_wavefronts: {names: [l1tex__data_pipe_tex_wavefronts.avg.pct_of_peak_sustained_elapsed], percent: true}
  filter_wavefronts: {names: [l1tex__f_wavefronts.avg.pct_of_peak_sustained_elapsed], percent: true}
  texture_sectors: {names: [l1tex__t_sectors_pipe_tex_mem_texture.sum]}
  constant_cache: {names: [idc__request_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_lsu: {names: [sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_adu: {names: [sm__inst_executed_pipe_adu.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_xu: {names: [sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_tex: {names: [sm__inst_executed_pipe_tex.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_alu: {names: [sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_fma:
    names:
      - sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed
      - sm__inst_executed_pipe_fma.avg.pct_of_peak_sustained_elapsed
    percent: true
  pipe_fma_heavy: {names: [sm__pipe_fmaheavy_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_fp16: {names: [sm__inst_executed_pipe_fp16.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_fma_fp16: {names: [sm__inst_executed_pipe_fma_type_fp16.avg.pct_of_peak_sustained_active], percent: true, collect: none}
  pipe_fp64: {names: [sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}
  pipe_tensor:
    names:
      - sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed
      - sm__pipe_tensor_cycles_active_v2.avg.pct_of_peak_sustained_elapsed
    percent: true
    collect: all
  # Products that accumulate in FP32, each against the peak for its own data type.
  fp16_product_busy:
    names:
      - sm__ops_path_tensor_src_fp16_dst_fp32_sparsity_off.sum.pct_of_peak_sustained_elapsed
      - sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum.pct_of_peak_sustained_elapsed
    percent: true
    collect: all
  bf16_product_busy: {names: [sm__ops_path_tensor_src_bf16_dst_fp32_sparsity_off.sum.pct_of_peak_sustained_elapsed], percent: true}
  tf32_product_busy: {names: [sm__ops_path_tensor_src_tf32_dst_fp32_sparsity_off.sum.pct_of_peak_sustained_elapsed], percent: true}
  pipe_tc: {names: [sm__pipe_tc_cycles_active.avg.pct_of_peak_sustained_elapsed], percent: true}

  # Traffic.
  dram_read:
    names: [dram__bytes_read.sum, dram__bytes_op_read.sum]
    collect: all
    otherwise: sector_bytes * system_read_sectors if is_integrated else unknown
  dram_written:
    names: [dram__bytes_write.sum, dram__bytes_op_write.sum]
    collect: all
    otherwise: system_written_bytes if is_integrated else unknown
  dram_rate:
    names: [dram__bytes.sum.per_second]
    labels: [Memory Throughput]
    otherwise: sector_bytes * host_sectors / duration_ns * ns_per_s if is_integrated else unknown
  system_read_sectors:
    names: [lts__d_sectors_fill_sysmem.sum, lts__t_sectors_srcunit_tex_aperture_sysmem_op_read_lookup_miss.sum]
    collect: none
    otherwise: min(host_sectors, l2_read_sectors)
  l1_hit_rate: {names: [l1tex__t_sector_hit_rate.pct], labels: ["L1/TEX Hit Rate [%]"], percent: true, collect: none}
  l2_hit_rate: {names: [lts__t_sector_hit_rate.pct], labels: ["L2 Hit Rate [%]"], percent: true, collect: none}
  l2_read_sectors: {names: [lts__t_sectors_srcunit_tex_op_read.sum]}
  l2_write_sectors: {names: [lts__t_sectors_srcunit_tex_op_write.sum]}
  host_sectors:
    names: [lts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum, syslts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum]
    collect: all
  host_written_sectors:
    names: [lts__t_sectors_srcunit_tex_aperture_sysmem_op_write.sum, syslts__t_sectors_srcunit_tex_aperture_sysmem_op_write.sum]
    collect: all
  peer_sectors:
    names: [lts__t_sectors_srcunit_tex_aperture_peer_lookup_miss.sum, syslts__t_sectors_srcunit_tex_aperture_peer_lookup_miss.sum]
    collect: all
  load_requests: {names: [l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum]}
  store_requests: {names: [l1tex__t_requests_pipe_lsu_mem_global_op_st.sum]}
  load_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum]}
  store_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum]}
  atomic_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum]}
  reduction_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum]}
  local_load_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum]}
  local_store_sectors: {names: [l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum]}
  shared_load_count: {names: [sass__inst_executed_shared_loads], collect: none}
  local_loads: {names: [sass__inst_executed_local_loads, l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum], collect: all}
  local_stores: {names: [sass__inst_executed_local_stores, l1tex__t_requests_pipe_lsu_mem_local_op_st.sum], collect: all}
  # Without the source counters, the memory tables show the same waste, roughly.
  counted_sectors: {names: &sectors [memory_l2_theoretical_sectors_global, memory_l2_sectors_global, memory_l2_transactions_global]}
  global_sectors: {names: *sectors, otherwise: l1_global_sectors}
  ideal_global_sectors:
    names: &ideal_sectors [memory_l2_theoretical_sectors_global_ideal, memory_l2_sectors_global_ideal, memory_ideal_l2_transactions_global]
    # A request takes one sector at least. The bytes of cp.async are not counted, and read 0.
    otherwise: >-
      max(load_requests, load_sectors * first(loaded_per_sector, loaded_share * sector_bytes) / sector_bytes
      if first(loaded_per_sector, loaded_share) else load_sectors) + global_atomic_sectors
      + used_store_sectors
  loaded_per_sector: {names: [smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio], collect: none}
  stored_per_sector: {names: [smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio], collect: none}
  loaded_share: {names: [smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct], percent: true, collect: none}
  stored_share: {names: [smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct], percent: true, collect: none}
  shared_wavefronts:
    names: &wavefronts [memory_l1_wavefronts_shared, memory_l1_sectors_shared, memory_shared_transactions]
    otherwise: shared_pipe_wavefronts if shared_per_block else 0
  ideal_shared_wavefronts:
    names: &ideal_wavefronts [memory_l1_wavefronts_shared_ideal, memory_l1_sectors_shared_ideal, memory_ideal_shared_transactions]
    otherwise: max(0, shared_wavefronts - bank_conflicts)
  bank_conflicts: {names: [l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum], collect: none}
  shared_pipe_wavefronts: {names: [l1tex__data_pipe_lsu_wavefronts_mem_shared.sum]}
  shared_atomic_wavefronts: {names: [l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum]}

  # Arithmetic, for the roofline.
  ffma_rate: {names: [smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed], collect: none}
  fadd_rate: {names: [smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed], collect: none}
  fmul_rate: {names: [smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed], collect: none}
  ffma2_rate: {names: [smsp__sass_thread_inst_executed_op_ffma2_pred_on.sum.per_cycle_elapsed], collect: none}
  fadd2_rate: {names: [smsp__sass_thread_inst_executed_op_fadd2_pred_on.sum.per_cycle_elapsed], collect: none}
  fmul2_rate: {names: [smsp__sass_thread_inst_executed_op_fmul2_pred_on.sum.per_cycle_elapsed], collect: none}
  dfma_rate: {names: [smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed], collect: none}
  dadd_rate: {names: [smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed], collect: none}
  dmul_rate: {names: [smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed], collect: none}
  ffma_peak: {names: [sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained]}
  dfma_peak: {names: [sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained]}
  tensor_bf16_ops: {names: [sm__ops_path_tensor_src_bf16_dst_fp32.sum], collect: none}
  tensor_fp16_ops:
    names: [sm__ops_path_tensor_src_fp16.sum]
    collect: none
    otherwise: tensor_fp16_to_fp32_ops + tensor_fp16_to_fp16_ops
  tensor_fp16_to_fp32_ops:
    names: [sm__ops_path_tensor_src_fp16_dst_fp32.sum, sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum]
    collect: none
  tensor_fp16_to_fp16_ops: {names: [sm__ops_path_tensor_src_fp16_dst_fp16.sum], collect: none}
  tensor_tf32_ops: {names: [sm__ops_path_tensor_src_tf32_dst_fp32.sum], collect: none}
  tensor_fp8_ops:
    names: [sm__ops_path_tensor_src_fp8_sparsity_off.sum]
    collect: none
    otherwise: tensor_fp8_to_fp32_ops + tensor_fp8_to_fp16_ops
  tensor_fp8_to_fp32_ops:
    names: [sm__ops_path_tensor_src_fp8_dst_fp32.sum, sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp32.sum]
    collect: none
  tensor_fp8_to_fp16_ops:
    names: [sm__ops_path_tensor_src_fp8_dst_fp16.sum, sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp16.sum]
    collect: none
  tensor_fp4_ops: {names: [sm__ops_path_tensor_src_fp4_dst_fp32.sum], collect: none}
  tensor_int8_ops: {names: [sm__ops_path_tensor_src_int8.sum], collect: none}

# One metric for each stall reason, which stands where the * is.
families:
  stall_ratios:
    - smsp__average_warps_issue_stalled_*_per_issue_active.ratio
  stall_samples:
    - smsp__pcsamp_warps_issue_stalled_*

# Metrics with a value for each instruction: `inst.NAME` in a site.
counters:
  executed: [inst_executed]
  threads: [thread_inst_executed]
  working_threads: [thread_inst_executed_true]
  sectors: *sectors
  ideal_sectors: *ideal_sectors
  lines: [memory_l1_tag_requests_global]
  wavefronts: *wavefronts
  ideal_wavefronts: *ideal_wavefronts

# From PM sampling, which `--set full` has. The first shows when the kernel starts.
timelines:
  sm:
    title: SM
    names:
      - sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed
      - sm__throughput.avg.pct_of_peak_sustained_elapsed
  tensor:
    title: Tensor
    names: [sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed]
  dram:
    title: DRAM
    names:
      - dramc__throughput.avg.pct_of_peak_sustained_elapsed
      - dram__throughput.avg.pct_of_peak_sustained_elapsed
      - dram__bytes.avg.pct_of_peak_sustained_elapsed
