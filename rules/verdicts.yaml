version: 2

# Not stalls, but part of a warp's time; `stall.NAME` gives them too.
stalls:
  selected: {}
  not_selected: {}

thresholds:
  busy_sms: {value: 0.9, meaning: "SMs that are active for less of the time are said to be idle for the rest.", source: "A choice of words only."}

derived:
  is_blank: not (known(duration_ns) or known(grid_size) or known(issued_share) or known(dram_throughput))

checks:
  no_duration:
    when: not known(duration_ns)
    message: >-
      {'Nsight Compute recorded no values for this launch, as when a kernel fails or profiling is cut
      short. Check the program with compute-sanitizer, and profile it again.' if is_blank else
      'The launch has no duration, so its times and gains are unknown.'}
  incomplete:
    when: launch.is_kernel and not (waste_is_known and known(busy.l1)) and not is_blank
    message: >-
      The report lacks {'the stall reasons' if not known(stall.wait) else 'the source counters'
      if not known(counted_sectors) else 'the throughput breakdown'}, so causes can be missed.
    command: ncu --set full --import-source yes -k {kernel} -o report ./app
  sampled_stalls:
    when: launch.stalls_sampled
    message: The report has no stall ratios; the stalls are split by its PC samples instead.
  debug_build:
    when: is_debug
    message: This is a debug build (-G). Its profile says little about the optimised kernel.
  short_kernel:
    when: duration_ns < short_kernel_ns
    lowers_confidence: true
    message: >-
      At {duration_ns:time}, starting and ending are much of this kernel. Fusing it with a
      neighbour, or a CUDA graph, is likely to gain more than tuning it.
  few_samples:
    when: sample_count < few_samples and known(code.instructions)
    message: >-
      With {'only ' if sample_count else ''}{sample_count if sample_count else 'no':count} PC {'sample' if sample_count == 1
      else 'samples'}, the shares of the lines are rough.
  no_line_info:
    when: not code.has_lines and not launch.is_vendor
    message: There is no line info, so instructions are shown. Compile with -lineinfo to see source lines.
  unknown_gpu:
    when: known(cc_major) and not launch.gpu_known
    lowers_confidence: true
    message: >-
      Compute capability {cc_major}.{cc_minor} is not in the GPU table, so the modelled branches
      and the estimates use Hopper's latencies and rates.
  no_disassembly:
    when: launch.lacks_disassembly
    lowers_confidence: true
    message: >-
      The installed ncu-report cannot disassemble this GPU's code, so the advice rests on totals and
      causes can be missed. {'Version 2025.3.1 can (pip install ncu-report==2025.3.1).' if first(cc_major
      == volta_major, 0) else 'A newer version may (pip install --upgrade ncu-report).'}
  unknown_memory_load:
    when: is_integrated and not memory_load_is_known
    lowers_confidence: true
    message: >-
      This GPU shares the host's memory, and the report does not show how busy that is, so the headroom
      is unknown and gains can be too high.{' The DRAM figures assume the fastest module and power mode.'
      if known(dram_throughput) else ''}
    command: ncu-topdown collect -k {kernel} -- ./app
  capped_tensor_pipe:
    when: tensor_slowdown > 1 and uses_tensor and tensor_slowdown_is_sure
    message: >-
      A GeForce accumulates in FP32 at half its tensor rate, so the {pipe_tensor:pct} that Nsight
      Compute shows for the tensor pipe is {product_busy:pct} of what these products can reach.
  assumed_tensor_cap:
    when: uses_tensor and not tensor_slowdown_is_sure
    lowers_confidence: true
    message: >-
      A GeForce accumulates in FP32 at half its tensor rate, so the tensor pipe's {pipe_tensor:pct} is
      read as {product_busy:pct} of what these products can reach. The report cannot confirm that.
    command: ncu-topdown collect -k {kernel} -- ./app
  unknown_opcodes:
    when: code.unknown_share > unknown_opcode_share and not launch.lacks_disassembly
    lowers_confidence: true
    message: "{code.unknown_share:pct} of the executed instructions have opcodes that the rules do not know."
  impossible_values:
    when: launch.worst_percentage > impossible_share
    lowers_confidence: true
    message: >-
      Some percentages are above 100, which happens when passes of a short or irregular kernel
      differ. They are read as 100.
  several_kernels:
    when: not launch.is_kernel
    lowers_confidence: true
    message: This result is a range or a graph. Its figures are averages over all the kernels in it.

# The first that holds is the verdict. `best` is the first finding.
verdicts:
  no_data:
    when: not known(model.limiter) or not (known(dram_throughput) or known(issued_share))
    kind: unknown
    summary: The report has too few metrics to say what limits this kernel.
  debug:
    when: is_debug
    kind: unknown
    summary: A debug build (-G) runs unoptimised code. Profile a release build to see what limits the kernel.
  launch_gaps:
    when: 2 * between_kernels > 1
    kind: underfilled
    summary: >-
      No kernel runs for {between_kernels:pct} of the time, and no fix inside one shortens that. Profile
      the kernels one by one, and look at the gaps with Nsight Systems.
  underfilled:
    when: >-
      best.fills_gpu and best.gain >= done_gain and first(2 * active_share * occupancy * lane_fill < 1, 1)
      and not ((may_be_at_memory_limit or may_be_at_tensor_cap) and grid_size >= sm_count)
    kind: underfilled
    summary: >-
      The launch does not fill the GPU: {'its SMs are idle for ' if active_share < busy_sms else
      'its warps use only ' if lane_fill < most else 'its SMs hold only '}{1 - active_share if active_share < busy_sms
      else lane_fill if lane_fill < most else occupancy:pct} of {'the time' if active_share < busy_sms else
      'their lanes' if lane_fill < most else 'the warps that they can'}.
  too_small:
    when: >-
      model.limiter_busy < suspect_busy
      and (grid_size < underfilled_balance * sm_count or (fixed_share > short_fixed_share and wave_count < 1))
    kind: underfilled
    summary: >-
      The grid is too small to fill the GPU: {grid_size:count}
      {'blocks' if grid_size > 1 else 'block'} on {sm_count:count} SMs, for {duration_ns:time}.
  too_short:
    when: 2 * fixed_share > 1 and model.limiter_busy < suspect_busy
    kind: latency
    summary: >-
      Limited by the time that any kernel takes to start and end, which is most of its
      {duration_ns:time}.
  done:
    when: headroom.estimate < done_headroom and headroom.proven and not known(best.title) and plan.steps == 0
    kind: at_limit
    by_headroom: true
    summary: >-
      At the limit of {headroom.bound} ({headroom.bound_busy:pct} of peak) with necessary work. It
      is done: only doing less of that work would make it much faster.
  hidden_waste:
    when: headroom.estimate < done_headroom and not known(best.title) and plan.steps == 0
    kind: throughput
    by_headroom: true
    summary: >-
      Limited by {headroom.bound}, at {headroom.bound_busy:pct} of peak. The report cannot show
      whether all of that work is needed.
  near_limit:
    when: headroom.estimate < done_headroom
    kind: throughput
    by_headroom: true
    summary: Near the limit of {headroom.bound}, at {headroom.bound_busy:pct} of peak.
  unseen_memory:
    when: may_be_at_memory_limit and model.limiter_load < limiting_load
    kind: unknown
    summary: >-
      No unit on the GPU is at its limit, and the report does not show whether the memory that it
      shares with the host is.
  unseen_tensor_cap:
    when: may_be_at_tensor_cap and model.limiter_load < limiting_load
    kind: unknown
    summary: >-
      The report names no pipe. Its SM throughput, {sm_throughput:pct}, may be the tensor cores' limit:
      with FP32 accumulation, a GeForce reaches only {gpu.geforce_tensor_cap:pct}.
  hot_addresses:
    when: model.limiter_load >= limiting_load and model.limiter_busy == busy.l2_atomic
    kind: throughput
    summary: >-
      Limited by atomics that queue in one L2 slice. Its atomic unit is {busy.l2_atomic:pct} busy,
      and a single address can keep it only {gpu.one_address_atomic_limit:pct} busy.
  throughput:
    when: model.limiter_load >= limiting_load
    kind: throughput
    summary: >-
      Limited by {model.limiter}, at {model.limiter_busy:pct} of peak.
  latency:
    when: known(model.main_stall)
    kind: latency
    summary: >-
      Limited by latency: no unit is at its limit ({model.limiter} comes nearest, at
      {model.limiter_busy:pct} of peak). The largest stall is {model.main_stall}.
  latency_without_stalls:
    when: 1
    kind: latency
    summary: >-
      Limited by latency: no unit is at its limit ({model.limiter} comes nearest, at
      {model.limiter_busy:pct} of peak).
