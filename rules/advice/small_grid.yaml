version: 2
causes:
  small_grid:
    title: Too few blocks
    meaning: With fewer blocks than SMs, part of the GPU does nothing. With only a few per SM, there are too few warps to cover each other's waits.
    nodes: [idle]
    fills_gpu: true
derived:
  strides_the_grid: first(site.grid_stride_loops > 0 and loop.trips >= 2, 0)
  # A long walk through memory is a sum or a map, and either can be cut into pieces.
  # One over tiles, which a block shares, is harder to cut.
  walks_memory: >-
    first(site.looped_loads > long_walk * warps and site.indirect_rounds < minor * memory_rounds
    and 2 * op.barrier < memory_rounds, 0)
advice:
  small_grid:
    cause: small_grid
    confidence: high
    when: >-
      duration_ns > 2 * gpu.launch_ns and not (is_tunable and known(now.loop_step))
      and (leaves_sms_idle or (now.waves < few_waves and not uses_tensor))
    let:
      leaves_sms_idle: now.blocks < idle_sm_grid * sm_count
      splits: strides_the_grid
      walks: walks_memory
      wanted_blocks: min(sm_count * resident_blocks, max(sm_count * schedulers, 2 * grid_size))
    title: Launch more blocks
    problem: >-
      The grid has {grid_size:count} {'blocks' if grid_size > 1 else 'block'}, and this GPU's
      {sm_count:count} SMs could run {sm_count * resident_blocks:count} at once.
    evidence: ["SMs are active for {active_share:pct} of the time, with {occupancy:pct} of their warps."]
    fix: >-
      Split the work into at least {wanted_blocks:count} blocks: size the grid from
      the problem, give each block less, or split a long reduction and combine the parts. If the
      problem is just small, batch several, or run them on parallel streams.
    trade_off: Splitting a reduction needs atomics or a second kernel.
    examples:
      cuda: |
        kernel<<<(n + 255) / 256, 256>>>(in, out, n);   // not a fixed, small grid
      triton: |
        grid = (triton.cdiv(m, BLOCK_M), triton.cdiv(n, BLOCK_N))  # smaller blocks, or split K
    locate: [hot]
    # A grid that covers the SMs was often sized so because the problem has no more to give.
    # Without a tile, a Triton kernel needs a new axis, and its knobs go first.
    redesign: not (leaves_sms_idle or splits or walks) or known(now.block_trips) and not first(triton.has_tile or triton.strides, 1)
    apply: [{mechanism: more_blocks, sizes: {splits: splits}}]
