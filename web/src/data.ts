// What src/report/html writes into the page. A part without data is left out.

// A start and an end, in nanoseconds from the start of the timeline.
export type Stretch = [number, number];

export interface Finding {
  rule: string;
  title: string;
  evidence: string;
  advice: string;
  cost_ns: number;
  step_cost_ns: number | null;
  gain: number | null;
  prediction: string;
}

export interface PlaceOfFinding {
  subject: string;
  instance: Stretch | null;
  is_urgent: boolean;
}

export interface Together {
  findings: number[];
  prediction: string;
}

// `texts` are shown. Numbers also have `values`, to sort by; null is unknown.
export interface Column {
  key: string;
  heading: string;
  kind: "name" | "word" | "verdict" | "number" | "share";
  texts: string[];
  values?: (number | null)[];
}

// `row_count` includes the rows that were left out for want of room.
export interface Table {
  name: string;
  title: string;
  remark: string;
  row_count: number;
  subjects: string[];
  stretches?: (Stretch | null)[];
  columns: Column[];
}

// The parts of a step are missing in a run without a GPU.
export interface Steps {
  count: number;
  found_by: string;
  median_ns: number;
  mean_ns: number;
  compute_ns?: number;
  exposed_communication_ns?: number;
  exposed_copy_ns?: number;
  idle_ns?: number;
}

export interface KeyFigure {
  label: string;
  text: string;
}

// At the peak. A size that is not known is 0.
export interface GpuMemory {
  title: string;
  peak_bytes: number;
  peak_ns: number;
  reserved_bytes: number;
  capacity_bytes: number;
  kinds: { name: string; bytes: number }[];
}

export interface Summary {
  command: string;
  duration_ns: number;
  recorded_ns: number;
  samples: number;
  sampled_ns: number;
  processes: number;
  threads: number;
  gpu: string;
  steps: Steps | null;
  figures: KeyFigure[];
  memory: GpuMemory[];
  closer_look: { kernel: string; command: string } | null;
  tables: Table[];
  loss: Record<string, number>;
  complete: boolean;
}

export interface Idle {
  gpu: string;
  window_ns: number;
  idle_ns: number;
  causes: Record<string, number>;
}

// `rows` has the number of slices in each row. The slices themselves are packed.
export interface GroupOutline {
  role: "gpu" | "thread" | "idle" | "sensors";
  title: string;
  subjects: string[];
  tracks: { title: string; rows: number[] }[];
  curves: { title: string; unit: string }[];
}

export interface Timeline {
  origin_ns: string;
  length_ns: number;
  typical_step: Stretch | null;
  unmerged: Stretch | null;
  export_command: string;
  events: number;
  merged_events: number;
  omitted_events: number;
  resolution_ns: number;
  lacks_facts: boolean;
  groups: GroupOutline[];
}

// A node is [parent, function, samples, own samples], then a line and its samples for each of its
// hottest lines. The root is first. A function is [subject, label, is Python]. Subjects, labels and
// lines are places in `texts`.
export interface FlameGraphs {
  graphs: { only_python: boolean; only_steps: boolean; nodes: number[][] }[];
  functions: [number, number, boolean][];
  texts: string[];
}

export interface Figure {
  label: string;
  text: string;
  why_empty: string;
}

export interface Bar {
  label: string;
  share: number | null;
  text: string;
  rate: string;
}

export interface MemoryBox {
  title: string;
  above: Figure[];
  inside: Figure[];
  below: Figure[];
}

export interface Ceiling {
  label: string;
  value: number | null;
  text: string;
  measured: boolean;
}

// It has an intensity for each memory ceiling.
export interface RooflinePoint {
  sentence: string;
  why_not: string;
  gflops: number | null;
  rate: string;
  intensities: (number | null)[];
  compute_ceiling: number;
  memory_ceiling: number;
  under_memory_roof: boolean;
  attainable_gflops: number | null;
  attainable: string;
  share_of_roof: number | null;
}

export interface CountedKernel {
  subject: string;
  label: string;
  dispatches: number;
  launches: string;
  total_ns: number | null;
  mean_ns: number | null;
  share_of_time: number | null;
  bound: string;
  compute_bars: Bar[];
  memory_bars: Bar[];
  roofline: RooflinePoint;
  occupancy: string;
  remarks: string[];
  gaps: string[];
  memory_chart: MemoryBox[][];
}

export interface Workload {
  gpu: string;
  operation: string;
  dispatch_count: number;
  kernel_count: number;
  total_ns: number | null;
  memory_ceilings: Ceiling[];
  compute_ceilings: Ceiling[];
  kernels: CountedKernel[];
}

export interface ListedInstruction {
  address: string;
  text: string;
  source: string;
  cost: number;
  remark: string;
  waits_for: number[];
}

export interface Listing {
  title: string;
  subject: string;
  unit: string;
  remark_heading: string;
  about_links: string;
  instruction_count: number;
  cost: number;
  instructions: ListedInstruction[];
  cost_of_line: Record<string, number>;
  source_text: Record<string, string>;
  why_no_text: Record<string, string>;
}

// The short form of a stack has only the frames whose part is "shown".
export interface StackFrame {
  function: string;
  place: string;
  whole_function: string;
  whole_place: string;
  subject: string;
  is_users: boolean;
  part: "shown" | "middle" | "start-up";
}

// Threads that have the same stack and do the same. `stretch` is the longest that one had stood.
export interface StackGroup {
  title: string;
  is_odd: boolean;
  stretch: Stretch | null;
  frames: StackFrame[];
}

export interface Stacks {
  headline: string;
  holdups: { title: string; account: string }[];
  gpu_work: string[];
  group_count: number;
  groups: StackGroup[];
  notes: string[];
}

export interface Changes {
  outcome: string;
  verdict: string;
  tally: { verdict: string; count: number }[];
  method: string;
  notes: string[];
  table: Table;
}

export interface Report {
  inputs: string[];
  notes: string[];
  verdict: string;
  findings: Finding[];
  places_of_findings: PlaceOfFinding[];
  together: Together | null;
  idle: Idle[];
  summary?: Summary;
  stacks?: Stacks;
  timeline?: Timeline;
  flame_graphs?: FlameGraphs;
  workloads: Workload[];
  listings: Listing[];
  changes?: Changes;
}
