#include "formats/amd/vocabulary.h"
#include "formats/rocprof_json/tables.h"

namespace waveprof::formats {
namespace {

void read_snapshot(JsonValue& snapshot, PcSample& sample, Catalog& catalog) {
  snapshot.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "stall_reason") sample.stall_reason = catalog.intern(value.text());
    if (key == "dual_issue_valu" && value.integer() != 0) sample.flags |= PcSample::kDualIssue;
    if (key.starts_with("arb_")) {
      sample.arbiter_state |= put_field(arbiter_fields(), key, value.integer());
    }
  });
}

void read_sample_field(std::string_view key, JsonValue& value, PcSample& sample,
                       Instruction& instruction, JsonTables& tables, Catalog& catalog) {
  Extent& workgroup = sample.workgroup;
  if (key == "exec_mask") sample.exec_mask = value.integer();
  if (key == "timestamp") sample.time = value.integer();
  if (key == "dispatch_id") sample.dispatch = value.integer();
  if (key == "wrkgrp_id") read_extent(value, workgroup.x, workgroup.y, workgroup.z);
  if (key == "wave_in_grp") sample.wave_in_workgroup = value.integer();
  if (key == "wave_issued" && value.integer() != 0) sample.flags |= PcSample::kIssued;
  if (key == "inst_type") sample.instruction_type = catalog.intern(value.text());
  if (key == "wave_cnt") sample.wave_count = value.integer();
  if (key == "snapshot") read_snapshot(value, sample, catalog);
  if (key == "flags" && value.require("has_mem_cnt").integer() != 0) {
    sample.flags |= PcSample::kHasMemoryCounters;
  }
  if (key == "hw_id") {
    value.for_each_field([&](std::string_view name, JsonValue& bits) {
      sample.hardware_id |= put_field(hardware_id_fields(), name, bits.integer());
    });
  }
  if (key == "pc") {
    instruction.code_object = tables.code_object(value.require("code_object_id").integer());
    instruction.offset = value.require("code_object_offset").integer();
  }
  if (key == "corr_id") {
    sample.correlation = value.require("internal").integer();
    sample.external_correlation = value.require("external").integer();
  }
}

}  // namespace

PcSample read_json_pc_sample(JsonValue& entry, JsonTables& tables, Catalog& catalog) {
  PcSample sample{.count = 1};
  Instruction instruction{};
  uint64_t index = UINT64_MAX;  // negative in the file when the instruction is not known
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "inst_index") index = value.signed_integer();
    if (key == "count") sample.count = value.integer();
    if (key != "record") return;
    value.for_each_field([&](std::string_view name, JsonValue& field) {
      read_sample_field(name, field, sample, instruction, tables, catalog);
    });
  });
  if (index < tables.instructions.size()) {
    instruction.text = catalog.intern(tables.instructions[index]);
  }
  if (index < tables.instruction_comments.size()) {
    instruction.source = catalog.intern(tables.instruction_comments[index]);
  }
  sample.instruction = catalog.add(instruction);
  sample.device = catalog[instruction.code_object].device;
  if (!is_set(sample.device)) sample.device = tables.process().any_gpu();
  return sample;
}

}  // namespace waveprof::formats
