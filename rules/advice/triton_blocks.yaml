# The block sizes and warps of a Triton kernel without a tensor-core loop. One group of rules gives a
# thread more elements at a time, and one gives it fewer. Of each, the rule holds whose cause the
# report shows, with the turn that gains most in the model.
version: 2
thresholds:
  few_programs: {value: 8, meaning: "Programs per SM below which they may share the work out unevenly.", source: "One more is then an eighth of an SM's work."}
advice:
  short_programs: &more_elements
    cause: small_blocks
    when: is_starting
    unless: spills_at_cap and now.instructions == warp_instructions
    let: &turns
      # Factors on the knobs.
      tile_by: 1
      step_by: 1
      warps_by: 1
      warps_now: now.threads / warp_size
      has_step: (now.block_trips > 1 or now.block_filled < 1) and (known(triton.step) or not known(triton.has_tile))
      # Where a loop strides over tiles, as a persistent kernel's does, the tile is its step.
      strides: now.block_trips > 1 and not has_step and triton.strides
      tile_times: 1 if strides else tile_by
      step_times: tile_by if strides else step_by
      takes_one_row: first(not triton.has_tile and now.block_trips <= 1, 0)
      is_starting: known(now.block_trips) and busy.launch * now.blocks / grid_size > busy_block_starts
      # Where no size sets a program's share, it takes one row, and can take several.
      adds_rows: is_starting and takes_one_row and tile_by > 1
      # More rows of interleaved fields spread a warp's lanes further.
      spreads_lanes: first(tile_by > 1 and triton.is_interleaved and known(triton.first_axis) and not known(triton.across), 0) and not is_starting
      is_possible: >-
        (step_by == 1 or has_step) and (tile_by == 1 or adds_rows or first(triton.has_tile, not holds_a_row))
        and not spreads_lanes
      # Of two sides, the contiguous one is raised where L2 is asked for small parts of its lines.
      widens: first(tile_by > 1 and now.block_tile_bytes <= sector_bytes * (2 if l2_tags > suspect_busy else 1), 0)
      side: (triton.contiguous if widens else triton.across) if tile_by > 1 else unknown
      name: >-
        first(triton.step, 'the block that the loop steps by') if step_by != 1 else 'the rows per program' if adds_rows
        else first(side, triton.tile, 'the block size') if tile_by != 1 else 'num_warps'
      by: step_by * tile_by
      verb: >-
        'Double' if by == 2 else 'Halve' if 2 * by == 1 else 'Multiply' if by > 1 else 'Divide' if by < 1
        else 'Raise' if warps_by > 1 else 'Lower'
      joint: "' to ' if by == 1 else '' if max(by, 1 / by) == 2 else ' by '"
      amount: "warps_now * warps_by if by == 1 else '' if max(by, 1 / by) == 2 else max(by, 1 / by)"
      is_reducing: known(now.block_trips) and not is_starting and first(has_frequent_barriers and stall.barrier >= marked_stall, 0)
      is_multiplying: first(2 * now.block_sharing >= 1, 0)
      is_spilling: known(now.block_trips) and spills_at_cap and now.instructions == warp_instructions
    tries:
      - {step_by: 2}
      - {tile_by: 2}
      - {warps_by: 0.5}
      - {step_by: 4}
      - {tile_by: 4}
      - {warps_by: 0.25}
      - {step_by: 8}
      - {tile_by: 8}
      - {step_by: 2, warps_by: 2}
      - {step_by: 4, warps_by: 2}
      - {step_by: 8, warps_by: 4}
    title: >-
      {verb} {name}{joint}{amount:count}{'' if by == 1 or warps_by == 1 else ', with more warps' if warps_by > 1 else ', with fewer warps'}
    problem: Programs finish faster than the GPU can start them. There are {now.blocks:count}.
    evidence: &block_evidence
      - A thread loads {now.block_thread_bytes:bytes} at a time from the tensor that is read most.
      - DRAM runs at {dram_throughput if now.instructions == warp_instructions else unknown:pct} of peak, at an occupancy of {occupancy:pct}.
    fix: >-
      {'' if by == 1 else verb}{'' if by == 1 else ' '}{'' if by == 1 else name}{'' if by == 1 else joint}{''
      if by == 1 else amount:count}{', as a leading axis of its blocks' if adds_rows else ''}{'' if by == 1 else '. '}num_warps is {warps_now:count}; {'keep it' if warps_by == 1
      else 'try '}{'' if warps_by == 1 else warps_now * warps_by:count}.
    trade_off: Each element that a thread holds takes registers.
    knobs:
      - {name: step, direction: up, when: step_times > 1, factor: step_times}
      - {name: tile, direction: up, when: tile_times > 1, factor: tile_times, parameters: [side]}
      - {name: warps, direction: up, when: warps_by > 1, now: warps_now, suggested: warps_now * warps_by}
      - {name: warps, direction: down, when: warps_by < 1, now: warps_now, suggested: warps_now * warps_by}
      - {name: step, direction: down, when: step_times < 1, factor: step_times}
      - {name: tile, direction: down, when: tile_times < 1, factor: tile_times}
    locate: [global_loads]
    apply:
      - &reblock
        mechanism: reblock
        when: is_possible
        sizes: &sizes {tile: tile_times, step: step_times, warps: warps_by, widens: widens}
  short_reductions:
    <<: *more_elements
    cause: barrier
    when: is_reducing
    problem: >-
      Each reduction across warps takes shuffles and barriers, and a thread brings only
      {now.block_thread_bytes:bytes} to it.
    locate: [barriers, global_loads]
  few_products:
    <<: *more_elements
    cause: data_reuse
    when: is_multiplying
    unless: is_starting or is_reducing or is_spilling
    problem: This tl.dot runs on the FMA pipe, and a thread has few outputs for each operand that it reads from shared memory.
    locate: [shared_loads]
  narrow_blocks:
    <<: *more_elements
    cause: narrow_access
    when: now.block_can_widen and not (is_starting or is_reducing or is_multiplying)
    problem: >-
      A block has so few elements per thread that a load moves {now.block_thread_bytes:bytes}, where one
      instruction can move 16.
  shallow_blocks:
    <<: *more_elements
    cause: memory_latency
    when: not (now.block_can_widen or is_starting or is_reducing or is_multiplying)
    problem: A thread loads only {now.block_thread_bytes:bytes} before it waits, so too little is in flight.
    locate: [awaited_global_loads, global_loads]
  shallow_stream:
    cause: memory_latency
    when: 1 < now.block_stages < most_stages
    let: {more_stages: 1, stages: "min(now.block_stages + more_stages, most_stages)"}
    tries: [{more_stages: 2}]
    title: Raise num_stages to {stages:count}
    problem: The loop keeps the loads of only {now.block_stages - 1:count} {'steps' if now.block_stages > 2 else 'step'} in flight.
    evidence: *block_evidence
    fix: The num_stages of its tl.range is {now.block_stages:count}; try {stages:count}.
    trade_off: Each stage takes shared memory, which can cost a resident program.
    knobs: [{name: stages, direction: up, now: now.block_stages, suggested: stages}]
    locate: [global_loads]
    apply: [{mechanism: reblock, sizes: {stages: stages}}]

  few_threads: &fewer_elements
    <<: *more_elements
    cause: small_grid
    when: known(now.block_trips) and now.waves < 1
    tries:
      - {warps_by: 2}
      - {tile_by: 0.5}
      - {step_by: 0.5}
      - {warps_by: 4}
      - {tile_by: 0.25}
      - {warps_by: 8}
      - {warps_by: 2, tile_by: 0.5}
      - {warps_by: 4, tile_by: 0.5}
      - {warps_by: 4, tile_by: 0.25}
      - {tile_by: 0.125}
    problem: There are {now.blocks:count} programs with num_warps={warps_now:count}, too few to fill {sm_count:count} SMs.
    trade_off: A thread has fewer loads in flight.
    locate: [hot]
  thinner_programs:
    <<: *fewer_elements
    when: is_thick
    let: {<<: *turns, tile_by: 1 / 2, warps_by: 1 / 2, is_thick: "known(now.block_trips) and now.blocks < few_programs * sm_count"}
    tries:
      - {warps_by: 1, step_by: 2}
      - {tile_by: 0.25, warps_by: 0.25}
      - {tile_by: 0.25, warps_by: 1, step_by: 4}
    title: Divide {first(triton.tile, 'the block size')} by {1 / tile_by:count}, with {'a longer step' if step_by > 1 else 'fewer warps'}
    problem: There are only {now.blocks:count} programs for {sm_count:count} SMs. More of them would share the work out better.
    fix: >-
      Divide {first(triton.tile, 'the block size')} by {1 / tile_by:count}, and {'multiply' if step_by > 1 else 'divide'}
      {name if step_by > 1 else 'num_warps'} by as much, so that a thread keeps its elements.
    trade_off: Each program starts and ends by itself.
  heavy_threads:
    <<: *fewer_elements
    cause: occupancy
    when: known(now.block_trips) and now.waves >= 1
    problem: >-
      {'So many rows are in progress at once that L2 has lost them before the second loop' if first(site.repeated_loads > 0
      and now.dram_read > looped_dram_passes * distinct_read, 0) else 'A thread holds so many elements that few warps fit an SM'}.
  masked_steps:
    <<: *fewer_elements
    cause: divergence
    when: now.block_filled < 1
    tries: [{step_by: 0.5}, {step_by: 0.25}, {step_by: 0.125}, {step_by: 0.5, warps_by: 0.5}, {step_by: 0.25, warps_by: 0.5}, {step_by: 0.25, warps_by: 0.25}]
    problem: >-
      The step is long for the loop's length, so {1 - now.block_filled:pct} of its elements are masked. They take
      registers and instructions like the others.
    trade_off: The longest loops take more steps.
    locate: [global_loads]
  spilled_blocks:
    <<: *fewer_elements
    cause: local_memory
    when: is_spilling
    unless: 0
    title: Stop the register spills
    problem: >-
      A thread holds more elements than its registers take. The rest goes through local memory:
      {local_share:pct} of all sectors.
    locate: [local_accesses]
    apply: [{<<: *reblock, sizes: {<<: *sizes, spills: local_loads + local_stores, spilled: spilled_sectors}}]
