// Version 2.0.0 of rocprof-compute's analysis database.
#pragma once

namespace waveprof::report {

inline constexpr const char* kAnalysisViews[] = {"kernel", "kernel_metric", "workload_metric",
                                                 "pc_sampling_summary"};

inline constexpr const char* kAnalysisSchema = R"sql(
CREATE TABLE compute_metadata (
  id INTEGER PRIMARY KEY, compute_version TEXT, git_version TEXT, schema_version TEXT);
INSERT INTO compute_metadata VALUES (1, 'waveprof', NULL, '2.0.0');
CREATE TABLE compute_workload (
  workload_id INTEGER PRIMARY KEY, name TEXT, sub_name TEXT,
  sys_info_extdata JSON, roofline_bench_extdata JSON, profiling_config_extdata JSON);
CREATE TABLE compute_kernel (
  kernel_uuid INTEGER PRIMARY KEY, workload_id INTEGER REFERENCES compute_workload,
  kernel_name TEXT, UNIQUE (workload_id, kernel_name));
CREATE TABLE compute_dispatch (
  dispatch_uuid INTEGER PRIMARY KEY, kernel_uuid INTEGER REFERENCES compute_kernel,
  dispatch_id INTEGER, gpu_id INTEGER, start_timestamp INTEGER, end_timestamp INTEGER);
CREATE TABLE compute_metric_definition (
  metric_uuid INTEGER PRIMARY KEY, workload_id INTEGER REFERENCES compute_workload,
  name TEXT, metric_id TEXT, description TEXT, table_name TEXT, sub_table_name TEXT, unit TEXT,
  stable_name TEXT);
CREATE TABLE compute_kernel_metric_value (
  value_uuid INTEGER PRIMARY KEY, metric_uuid INTEGER REFERENCES compute_metric_definition,
  kernel_uuid INTEGER REFERENCES compute_kernel, value_name TEXT, value REAL);
CREATE TABLE compute_workload_metric_value (
  value_uuid INTEGER PRIMARY KEY, metric_uuid INTEGER REFERENCES compute_metric_definition,
  workload_id INTEGER REFERENCES compute_workload, value_name TEXT, value REAL);
CREATE TABLE compute_kernel_roofline_data (
  roofline_uuid INTEGER PRIMARY KEY, kernel_uuid INTEGER REFERENCES compute_kernel,
  total_flops REAL, l0_cache_data REAL, l1_cache_data REAL, l2_cache_data REAL,
  hbm_cache_data REAL, lds_cache_data REAL);
CREATE TABLE compute_workload_roofline_data (
  roofline_uuid INTEGER PRIMARY KEY, workload_id INTEGER REFERENCES compute_workload,
  total_flops REAL, l0_cache_data REAL, l1_cache_data REAL, l2_cache_data REAL,
  hbm_cache_data REAL, lds_cache_data REAL);

CREATE TABLE compute_code_object_store (
  code_object_uuid INTEGER PRIMARY KEY, workload_id INTEGER REFERENCES compute_workload,
  pid INTEGER, code_object_id INTEGER, load_base INTEGER,
  UNIQUE (workload_id, code_object_id));
CREATE TABLE compute_instruction_line (
  instruction_uuid INTEGER PRIMARY KEY,
  code_object_uuid INTEGER REFERENCES compute_code_object_store,
  kernel_uuid INTEGER REFERENCES compute_kernel,
  code_object_offset INTEGER, comment TEXT, instruction TEXT);
CREATE TABLE compute_pc_sample_state (
  pc_sample_state_uuid INTEGER PRIMARY KEY,
  instruction_uuid INTEGER REFERENCES compute_instruction_line,
  total_count INTEGER, issue_count INTEGER, stall_count INTEGER);
CREATE TABLE compute_pc_sample_stall_reason_type (
  pc_sample_stall_reason_type_uuid INTEGER PRIMARY KEY, text TEXT UNIQUE);
CREATE TABLE compute_pc_sample_stall_reason (
  pc_sample_stall_reason_uuid INTEGER PRIMARY KEY,
  pc_sample_state_uuid INTEGER REFERENCES compute_pc_sample_state,
  pc_sample_stall_reason_type_uuid INTEGER REFERENCES compute_pc_sample_stall_reason_type,
  count INTEGER);
CREATE INDEX compute_stall_reason_by_state ON compute_pc_sample_stall_reason (pc_sample_state_uuid);

CREATE VIEW compute_kernel_view AS
  WITH timed AS (
    SELECT kernel_uuid, end_timestamp - start_timestamp AS ns, count(*) OVER kernel AS calls,
           row_number() OVER (kernel ORDER BY end_timestamp - start_timestamp) AS place
    FROM compute_dispatch WINDOW kernel AS (PARTITION BY kernel_uuid))
  SELECT kernel_uuid, workload_id, name AS workload_name, kernel_name, calls AS dispatch_count,
         sum(ns) AS duration_ns_sum, min(ns) AS duration_ns_min, max(ns) AS duration_ns_max,
         avg(ns) FILTER (WHERE 2 * place BETWEEN calls AND calls + 2) AS duration_ns_median,
         avg(ns) AS duration_ns_mean
  FROM timed JOIN compute_kernel USING (kernel_uuid) JOIN compute_workload USING (workload_id)
  GROUP BY kernel_uuid;
CREATE VIEW compute_kernel_metric_view AS
  SELECT workload_id, w.name AS workload_name, kernel_uuid, kernel_name, metric_uuid,
         m.name AS metric_name, metric_id, description, table_name, sub_table_name, unit,
         value_uuid, value_name, value
  FROM compute_kernel_metric_value JOIN compute_kernel USING (kernel_uuid)
  JOIN compute_workload w USING (workload_id)
  JOIN compute_metric_definition m USING (metric_uuid, workload_id);
CREATE VIEW compute_workload_metric_view AS
  SELECT workload_id, w.name AS workload_name, metric_uuid, m.name AS metric_name, metric_id,
         description, table_name, sub_table_name, unit, value_uuid, value_name, value
  FROM compute_workload_metric_value JOIN compute_workload w USING (workload_id)
  JOIN compute_metric_definition m USING (metric_uuid, workload_id);
CREATE VIEW compute_pc_sampling_summary_view AS
  SELECT workload_id, kernel_uuid, kernel_name, code_object_offset AS "offset", instruction,
         comment AS source, total_count AS count, issue_count AS count_issue,
         stall_count AS count_stall,
         (SELECT json_group_object(text, count) FROM compute_pc_sample_stall_reason r
          JOIN compute_pc_sample_stall_reason_type USING (pc_sample_stall_reason_type_uuid)
          WHERE r.pc_sample_state_uuid = s.pc_sample_state_uuid) AS stall_reason
  FROM compute_pc_sample_state s JOIN compute_instruction_line USING (instruction_uuid)
  JOIN compute_kernel USING (kernel_uuid);
)sql";

}  // namespace waveprof::report
