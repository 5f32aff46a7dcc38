version: 2
causes:
  double_precision:
    title: Double-precision arithmetic
    meaning: >-
      FP64 runs at half the FP32 rate on data-centre GPUs and at a 32nd or 64th on others, and
      conversions between the two are slow on all. A literal such as 0.5 is enough to bring it in.
    nodes: [issued, math_pipe_throttle, fp64_pipe, tex_throttle, special_functions]
    suspect:
      when: pipe_xu > suspect_busy and pipe_fp64 > trace
      hint: >-
        The kernel uses doubles, and the pipe that converts them is {pipe_xu:pct} busy. A literal without an
        f is enough for that.
advice:
  double_precision:
    cause: double_precision
    when: >-
      first(op.fp64 > trace * warp_instructions or pipe_fp64 > busy_fp64_pipe and op.fp64 > 0,
      unknown if 0 < pipe_fp64 <= busy_fp64_pipe else pipe_fp64 > 0)
    let:
      doubles: first(op.fp64, pipe_fp64 * sm_cycles * dfma_peak / sm_count / warp_size)
      # A function's steps come with about twice as many other instructions, and a seed or a conversion.
      inferred_library: clamp((warp_instructions / doubles - 1) / 2, 0, 1) if 2 * pipe_xu > minor * pipe_fp64 else 0
      conversions: first(site.double_conversions, 0)
    title: Use float where it suffices
    problem: >-
      {first(share(doubles + conversions, warp_instructions), pipe_fp64):pct} of {'the instructions are double
      precision' if known(doubles / warp_instructions) else 'the FP64 pipe is in use'}{
      ', much of it conversion from and to float' if first(conversions > minor * doubles, 0) else ''}.
    evidence:
      - The FP64 pipe is {pipe_fp64:pct} busy; this GPU runs it at 1/{ffma_peak / dfma_peak:count} of the FP32 rate.
      - Conversions keep the special-function pipe {pipe_xu if conversions > 0 else unknown:pct} busy.
      - It computes {code.irreducible_operations}, at a dozen instructions or more each time.
    fix: Write literals as 0.5f, call the float functions (expf, sqrtf), and declare the variables float.
    trade_off: Float has about 7 significant digits, and double 16. Keep double where the result needs it.
    examples:
      cuda: |
        y = 0.5f * x + expf(x);   // was: 0.5 * x + exp(x)
      triton: |
        x = tl.load(ptr).to(tl.float32)
    locate: [doubles]
    # Doubles made from floats or pixels, which never reach memory, are taken for an accident.
    redesign: not first(doubles_are_internal, 0)
    apply:
      - mechanism: single_precision
        sizes:
          doubles: doubles
          conversions: conversions
          library: first(double_library_share, inferred_library, 0)
          special: first(share(conversions, op.special), 0)
          waiting: first(share(site.awaited_special, site.awaited_short), 1)
