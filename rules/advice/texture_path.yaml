version: 2
causes:
  texture_path:
    title: Plain data read through a texture
    topic: texture fetches
    meaning: >-
      The texture unit serves a quarter of a warp per cycle, and a plain load a whole warp, from the
      same cache. For linear data that needs no filtering, the unit only slows the reads.
    nodes: [tex_throttle]
    suspect:
      when: busy.texture > suspect_busy
      hint: >-
        The texture unit is {busy.texture:pct} busy. If it reads linear data without filtering, plain loads
        are faster.
opcodes:
  texel_load: TLD
sites:
  linear_fetches: {of: [texel_load], where: inst.linear, role: fetches through the texture unit}
  fetches: {of: [texture], role: goes through the texture unit}
derived:
  linear_share: share(site.linear_fetches, site.fetches)
needs:
  # Filtering, wrapping and tiled layouts are what textures are for. Atomics pass the same pipe.
  texture:
    title: in the texture unit
    unit: texture
    share: >-
      0 if first(site.fetches == 0, 0) else
      busy.texture * first(1 - share(site.linear_fetches, site.fetches), pick(1, 1, 0)) * pick(1, 1, unseen_waste)
    attainable: pick(tuned_low, tuned_high, 1)
    proven: 0
advice:
  texture_path:
    cause: texture_path
    when: linear_share * busy.texture > dominant_stall
    title: Read linear data with plain loads
    problem: >-
      The texture unit is {busy.texture:pct} busy, and {linear_share:pct} of its fetches read linear
      memory by index, as tex1Dfetch does.
    evidence: ["A fetch takes {texture_sectors / site.fetches} sectors."]
    fix: Pass the data as a const __restrict__ pointer, and index it. The loads go through the same cache.
    trade_off: A texture returns 0 outside its range, and can scale integers to floats; plain loads do neither.
    examples:
      cuda: |
        sum += table[i];   // was: tex1Dfetch<float>(texture, i); table is const float* __restrict__
    locate: [linear_fetches]
    apply:
      - mechanism: plain_loads
        sizes: {fetches: site.linear_fetches, part: linear_share, sectors: "first(texture_sectors * linear_share, 0)"}
