version: 2
causes:
  function_calls:
    title: Costly calls
    topic: costly calls
    meaning: >-
      One short call can hold most of a kernel's time. The compiler moves no load across an assert
      or a printf, even one that never fires. A call that is not inlined can cost more than a small
      function's work, and malloc or seeding a generator runs thousands of instructions.
    nodes: [issued, long_scoreboard]
sites:
  call_overhead: {where: inst.serves_call}
  call_accesses: {of: [load_store], where: inst.serves_call}
  call_rounds: {of: [device_load], where: inst.serves_call, weight: inst.rounds}
  own_calls: {of: [branch], where: inst.serves_call, role: is the call}
  virtual_calls: {of: [branch], where: inst.virtual}
  runtime_calls: {of: [branch], where: inst.calls_runtime, role: calls the runtime}
  drawing: {where: inst.draws and not inst.seeds}
derived:
  checks_hold_loads: first(2 * site.looped_checks >= site.looped_rounds > 0, 0)
  in_runtime: first(code.outside_share * (site.runtime_calls > 0), 0)
  # One lane's wait leaves few samples. It shows as SMs that end apart, though their work is even.
  queues_for_runtime: first(site.runtime_calls > 0 and sm_balance < uneven_balance and work_skew * sm_balance < 1, 0)
  seeding_share: first(share(site.seeding, warp_instructions), 0)
advice:
  checks_in_a_loop:
    cause: function_calls
    when: checks_hold_loads or check_instructions * site.looped_checks > minor * warp_instructions
    let:
      trips: now.memory_rounds / now.warps
    title: Take the assert or printf out of the loop
    problem: >-
      Each warp passes {site.looped_checks / warps:count} checks that never fired. Each could make a
      call, so it takes a test and a branch, no load moves across it, and unrolling does not help.
    evidence: ["Warps wait for memory after every {loads_in_flight if checks_hold_loads else unknown} loads, for {memory_stall:pct} of their time."]
    fix: Build with -DNDEBUG, or check the loop's bounds once before it. Remove any printf from it.
    trade_off: An index that is out of range is no longer caught there; compute-sanitizer still finds it.
    examples:
      cuda: |
        assert(i + n <= size);   // once, for the whole loop
        for (int k = 0; k < n; ++k) sum += in[i + k];
    locate: [check_lines, looped_checks]
    apply:
      - {mechanism: less_code, sizes: {instructions: check_instructions * site.looped_checks}}
      - {mechanism: more_loads_in_flight, when: checks_hold_loads, sizes: {trips: trips}}
  generator_seeding:
    ends_plan: true
    cause: function_calls
    when: seeding_share > minor
    title: Use a generator that is cheap to seed
    problem: >-
      {seeding_share:pct} of all instructions are cuRAND skipping each thread's generator ahead to
      its own subsequence, in curand_init.
    fix: >-
      Use curandStatePhilox4_32_10_t, which needs no tables for that. Or seed the states once, in a
      kernel of their own, and load and store them here.
    trade_off: Philox gives other random numbers, and each takes more instructions unless curand4 draws four at once.
    examples:
      cuda: |
        curandStatePhilox4_32_10_t state;   // was: curandState
        curand_init(1234, i, 0, &state);
    locate: [seeding]
    apply:
      - {mechanism: less_code, sizes: {instructions: site.seeding, loads: site.seeding_loads}}
      - {mechanism: counter_based_generator, sizes: {drawing: site.drawing}}
      # The skipping keeps its state in local memory, and takes longer for later threads.
      - mechanism: no_local_memory
        sizes: {accesses: 0, part: "share(local_sectors, local_sectors + store_sectors)", waiting: 0}
      - {mechanism: even_work, when: grid_size >= sm_count}
  calls_not_inlined:
    cause: function_calls
    when: part > marked_stall
    let:
      part: share(site.call_overhead, warp_instructions)
      virtual: 2 * site.virtual_calls > site.own_calls
    title: "{'Replace the virtual calls by a switch' if virtual else 'Inline the function'}"
    problem: >-
      {part:pct} of all instructions only make calls: they {'find the target, ' if virtual else ''}move
      arguments and results, jump and return.
    evidence: ["A warp makes {site.own_calls / warps:count} calls, one in every {warp_instructions / site.own_calls:count} instructions."]
    fix: >-
      {'Give each object a tag, and switch on it to direct calls, which the compiler can inline. Or
      group the objects by type, and make the type a template argument.' if virtual else
      'Remove __noinline__, or mark the function __forceinline__. One from another file needs to move
      to a header, or link-time optimisation (-dlto).'}
    trade_off: The code grows with each place that calls it.
    examples:
      cuda: |
        y = kind == DISC ? disc_distance(x) : box_distance(x);   // was: shape->distance(x)
    triton:
      fix: Remove noinline=True from the function.
    locate: [own_calls]
    apply:
      - mechanism: inlined_calls
        sizes: {instructions: site.call_overhead, accesses: site.call_accesses, rounds: site.call_rounds}
      - {mechanism: no_local_memory, when: site.call_accesses > local_stores > 0, sizes: {accesses: 0, part: local_share, waiting: 0}}
  runtime_calls:
    cause: function_calls
    when: in_runtime > minor or queues_for_runtime
    title: Take malloc, free or printf out of the kernel
    problem: >-
      {in_runtime:pct} of the time is spent in code that the kernel calls but the report does not
      list{', and SMs with equal work end far apart' if queues_for_runtime else ''}.
      The device's heap and its printf buffer are shared by all threads, which queue for them.
    evidence: ["Each warp makes {site.runtime_calls / warps:count} such calls."]
    fix: >-
      Allocate one buffer before the launch and give each thread a slice, or use a local or shared
      array of the largest size. Print from one thread, or store the values and print them on the host.
    trade_off: The buffer must be sized for the worst case.
    examples:
      cuda: |
        float* scratch = pool + i * length;   // was: (float*)malloc(length * sizeof(float))
    triton:
      title: Remove tl.device_print
      fix: Store the values in a tensor, and print that on the host.
    locate: [runtime_calls]
    apply:
      - {mechanism: no_runtime_calls, when: in_runtime > minor, sizes: {part: in_runtime}}
      - {mechanism: even_work, when: queues_for_runtime and in_runtime <= minor}
