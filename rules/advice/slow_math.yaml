version: 2
causes:
  slow_math:
    title: Slow arithmetic
    meaning: >-
      The GPU has no instruction for division, modulo, powers or accurate trigonometry. Each becomes
      10 to 100 instructions, which leave no stall: the kernel just issues more.
    nodes: [issued, working, special_functions]
    suspect:
      when: >-
        max(issued_share, pipe_xu) > suspect_busy and pipe_xu > trace
      hint: >-
        Instructions issue in {issued_share:pct} of all slots, and the special-function pipe,
        which division, conversions and the like use, is {pipe_xu:pct} busy.
advice:
  slow_math:
    cause: slow_math
    when: part >= slow_math_share
    let:
      part: share(site.slow_math, warp_instructions)
      # The compiler may take a few registers more for the new code, and so lose a block.
      at_the_edge: >-
        first(resident_occupancy < low_occupancy and blocks_by_registers == resident_blocks
        and registers > most_edge_share * registers_per_sm / (resident_blocks * block_size), 0)
      fast: fast_forms
      integer: 2 * site.slow_integer > site.slow_math
    title: Replace {code.slow_operations}
    problem: "{part:pct} of all instructions belong to {code.slow_operations}."
    evidence:
      - Instructions issue in {issued_share:pct} of all slots, and the special-function pipe is {pipe_xu:pct} busy.
      - The estimate leaves out its {code.irreducible_operations}, for want of a fast intrinsic.
    fix: >-
      {first(code.slow_fixes, 'Use a reciprocal, a constant divisor, a product or an intrinsic in its place.')}{
      ' Cap the registers with __launch_bounds__ too, since a few more would cost a block per SM, and the gain with it.' if at_the_edge else ''}
    trade_off: >-
      {'A constant divisor or a narrower type ties the code to some sizes.' if integer else
      'Reciprocals, products and the intrinsics change the results, at least in their last bits.'}
    examples:
      cuda: |
        float inv = 1.0f / d;     // once, before the loop
        y = x * inv;              // was: x / d
        slot = h % SIZE;          // was: h % size. SIZE is a constexpr
        slot = h & (size - 1);    // only if size is a power of two, and h is not negative
        cube = r * r * r;         // was: powf(r, 3.0f)
      triton: |
        def kernel(..., WIDTH: tl.constexpr):  # a constant divisor needs no division
    locate: [slow_math]
    apply:
      - mechanism: shorter_sequences
        sizes:
          slow: site.slow_math
          fast: fast
          integer: integer
          fast_special: site.fast_special
          special: first(share(site.slow_special, op.special), 0)
          fp64: first(share(site.slow_fp64, op.fp64) * (1 - share(fast, site.slow_math)), 0)
