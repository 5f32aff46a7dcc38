# Where GPUs differ in kind from the Hopper that the model was fitted on. gpus.yaml has the figures.
version: 2

thresholds:
  tu116_chip: {value: 360, meaning: "The chip of a GTX 1660, which has no tensor cores.", source: "device__attribute_chip in a published report."}
  tu117_chip: {value: 359, meaning: "The chip of a GTX 1650, which has none either.", source: "device__attribute_chip in a published report."}
  volta_major: {value: 7, meaning: "Volta's compute capability, before the point.", source: "A fact of the hardware."}
  first_c2c_major: {value: 9, meaning: "The first compute capability with NVLink-C2C.", source: "A fact of the hardware."}
  c2c_rate: {value: 450.0e+9, meaning: "Bytes a second that NVLink-C2C signals each way.", source: "Half the stated 900 GB/s. A GH200's SMs read 342 GB/s in github.com/NVIDIA/nvbandwidth/issues/23, as near its peak as PCIe gets."}

# From the data sheets: the FP64 peak of the tensor cores over that of the FP64 pipe. And the share of
# that peak which the m8n8k4 shape reaches, the only one that WMMA has; measured in element_gradient.
gpus:
  default: {values: {fp64_tensor_gain: 1, small_fp64_mma_rate: 1}}
  ampere: {values: {fp64_tensor_gain: 2}}
  hopper: {values: {fp64_tensor_gain: 2, small_fp64_mma_rate: 0.5}}
  blackwell: {values: {fp64_tensor_gain: 1}}

opcodes:
  paired_fp32: F(ADD|MUL|FMA)2
  fp32_accumulation: '[HQ]MMA\.[\w.]*\bF32\b[\w.]*'

derived:
  # Integrated GPUs have no DRAM counters. What misses L2 is read from DRAM. Writes are counted as
  # they enter L2, which merges those to one sector, so the bytes that the stores fill bound them.
  is_integrated: first(integrated or gpu.is_integrated, 0)
  system_written_bytes: >-
    min(sector_bytes * l2_write_sectors,
    first(stored_bytes + sector_bytes * local_store_sectors, sector_bytes * l2_write_sectors),
    first(allocated_bytes, sector_bytes * l2_write_sectors))
  # The driver misstates their memory clock, so the peak comes from the table. Where modules differ
  # that gives the least load, and only the memory controller's counters give the true one.
  system_memory_peak: >-
    gpu.memory_peak if gpu.memory_peak else gpu.fastest_memory_peak * share(sm_count, gpu.fastest_memory_sms)
  least_system_memory_busy: dram_bytes / duration_ns * ns_per_s / system_memory_peak
  controller_busy: controller_reads + controller_writes
  system_memory_busy: >-
    first(max(controller_busy, least_system_memory_busy), controller_busy, least_system_memory_busy)
  memory_load_is_known: >-
    known(dram_throughput) and (not is_integrated or gpu.memory_peak > 0 or first(controller_busy > 0, 0))
  may_be_at_memory_limit: is_integrated and not memory_load_is_known and first(memory_stall > minor, 1)

  # Before Ampere, tensor cores take FP16 but not BF16, which is widened without the FP16 pipe.
  has_tensor_cores: gpu.has_tf32 or (chip_id != tu116_chip and chip_id != tu117_chip)
  tensor_takes_halves: >-
    has_tensor_cores and (gpu.has_bf16 or first(op.fp16 > trace * op.fma, pipe_fp16 > trace * pipe_fma))
  tensor_takes_bytes: gpu.has_int8_tensor and first(has_tensor_cores, 1)

  # A GeForce accumulates in FP32 at half rate, and its pipe then counts as idle half the time. The
  # operation counters show that directly. Otherwise the opcodes do, unless the pipe is too busy for it.
  has_tensor_cap: gpu.geforce_tensor_cap < 1 and first(launch.is_geforce, 0) and first(pipe_tensor > 0, 0)
  fp32_products_busy: fp16_product_busy + first(bf16_product_busy, 0) + first(tf32_product_busy, 0)
  capped_share: first(share(op.fp32_accumulation, op.tensor), 0 if known(fp32_products_busy) else unknown)
  expected_slowdown: 1 + first(capped_share, 1) * (1 / gpu.geforce_tensor_cap - 1)
  tensor_slowdown: >-
    1 if not has_tensor_cap else
    clamp(fp32_products_busy / pipe_tensor, 1, 1 / gpu.geforce_tensor_cap) if first(fp32_products_busy > 0, 0) else
    expected_slowdown if expected_slowdown * pipe_tensor <= impossible_share else 1
  tensor_slowdown_is_sure: >-
    tensor_slowdown == 1 or first(fp32_products_busy > 0, 0) or (gpu.geforce_cap_was_seen and known(capped_share))
  product_busy: min(1, pipe_tensor * tensor_slowdown)
  # The details page names neither the pipe nor the card.
  may_be_at_tensor_cap: >-
    first(gpu.geforce_tensor_cap < 1 and not known(pipe_tensor) and first(launch.is_geforce, 1)
    and limiting_load <= sm_throughput / gpu.geforce_tensor_cap <= impossible_share
    and first(sm_throughput > 2 * issued_share, 1), 0)

  # FP32 operations a cycle. Blackwell's instructions on pairs are counted apart.
  fp32_multiply_adds: ffma_rate + 2 * first(ffma2_rate, 0)
  fp32_others: fadd_rate + fmul_rate + 2 * (first(fadd2_rate, 0) + first(fmul2_rate, 0))
