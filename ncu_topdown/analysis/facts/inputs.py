"""What Python asks of the rules. The `inputs` section gives each an expression."""

from ncu_topdown.model.quantities import Quantity


class Input(Quantity):
    """With the model's counts, these are all that Python reads by name."""

    DURATION = "duration", "ns", "The launch's duration."
    FIXED = "fixed", "ns", "The part of it that starts and ends the kernel."
    LEAST_TIME = "least_time", "ns", "What even a tuned kernel takes beside its necessary work."
    CLOCK = "clock", "Hz", "The SM clock."
    SM_CYCLES = "sm_cycles", "cycles", "Elapsed cycles, summed over the SMs."
    BALANCE = "balance", "share", "The average SM's active time over the busiest one's."
    WARPS = "warps", "warps", "Warps that run at once on an active SM."
    BLOCKS = "blocks", "blocks", "Blocks in the grid."
    THREADS = "threads", "threads", "Threads per block."
    REGISTERS = "registers", "registers", "Registers per thread."
    SHARED_BYTES = "shared_bytes", "bytes", "Shared memory per block, with the driver's part."
    OWN_SHARED_BYTES = "own_shared_bytes", "bytes", "Shared memory per block, static and dynamic."
    RESIDENT_BLOCKS = "resident_blocks", "blocks", "Blocks of this kernel that fit an SM at once."
    OCCUPANCY = "occupancy", "share", "Achieved occupancy."
    TENSOR_BUSY = "tensor_busy", "share", "How busy matrix products keep the tensor pipe."
    FILLED_BYTES = "filled_bytes", "bytes", "What reaches the SMs from L2, multicast included."
    REREAD_BYTES = (
        "reread_bytes",
        "bytes",
        "What a later loop loads again through the same pointer.",
    )
    L2_BYTES = "l2_bytes", "bytes", "The size of L2."
    SMS = "sms", "SMs", "SMs of the GPU that the launch can use."
    REACH = "reach", "share", "Their share of all SMs: whole clusters may leave some over."
    WARPS_PER_SM = "warps_per_sm", "warps", "The most warps that an SM holds."
    BLOCKS_PER_SM = (
        "blocks_per_sm",
        "blocks",
        "The most blocks of this kernel on an SM, were they tiny.",
    )
    SHARED_PER_SM = "shared_per_sm", "bytes", "The most shared memory that an SM has."
    MAJOR = "major", "", "Compute capability, before the point."
    MINOR = "minor", "", "Compute capability, after the point."
    DRAM_BYTES = "dram_bytes", "bytes", "DRAM traffic."
    DRAM_PEAK = "dram_peak", "bytes/s", "DRAM's peak bandwidth."
    OUTPUT_BYTES = "output_bytes", "bytes", "What the kernel stores, to tell problem sizes apart."
    FEW_SAMPLES = "few_samples", "samples", "With no more PC samples, they do not split the stalls."
    LEAST_GAIN = "least_gain", "factor", "A smaller gain is not worth a fix."
    LEAST_LATER_GAIN = "least_later_gain", "factor", "The same for a later step of the plan."
    LEAST_REDESIGN_GAIN = "least_redesign_gain", "factor", "The same for a redesign."
    LEAST_SAVING = "least_saving", "ns", "Nor is a smaller saving."
    ROOT_SHARE = "root_share", "", "A cause goes first if it gains this power of the other's gain."
    HAS_TOTALS = "has_totals", "", "Whether the report has enough for a headroom."
    LEAST_TRIAL_GAIN = "least_trial_gain", "factor", "The least that other settings must gain."
    LIMITING_LOAD = "limiting_load", "share", "A unit with less load is not named as the limit."
    LEAST_GAP = "least_gap", "factor", "Less unexplained headroom is not worth a word."
    MIX_IS_KNOWN = "mix_is_known", "", "Whether enough opcodes are known to split a branch by them."
