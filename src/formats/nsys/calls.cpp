#include <algorithm>
#include <tuple>

#include "base/step_names.h"
#include "formats/gpu_names.h"
#include "formats/nsys/tables.h"

namespace waveprof::formats {
namespace {

// CUPTI adds the version of CUDA that brought a function, as in "cudaMalloc_v3020". A short number
// is part of the name, as in "cuMemAlloc_v2".
std::string_view without_version(std::string_view call) {
  const std::string_view stem = without_final_number(call);
  const bool has_version = stem.ends_with("_v") && call.size() - stem.size() >= 4;
  return has_version ? stem.substr(0, stem.size() - 2) : call;
}

// The nodes of graphs, by the time at which a thread made them. A launch makes one in place of
// work while its stream is being captured.
class NewNodes {
 public:
  explicit NewNodes(NsysSession& session) {
    Statement rows =
        session.scan("CUDA_GRAPH_NODE_EVENTS", "globalTid? start graphNodeId originalGraphNodeId?");
    while (rows.next()) {
      if (rows.integer(3) != 0) continue;
      nodes_.push_back({rows.integer(0), session.time(rows.integer(1)), rows.integer(2)});
    }
    std::ranges::sort(nodes_, {}, &Node::place);
  }

  // 0 if the call made none.
  uint64_t made_by(int64_t thread, const Span& call) const {
    const Node* node =
        std::ranges::lower_bound(nodes_, std::pair(thread, call.start), {}, &Node::place);
    return node != nodes_.end() && node->place() <= std::pair(thread, call.end) ? node->id : 0;
  }

 private:
  struct Node {
    int64_t thread;
    Time time;
    int64_t id;

    std::pair<int64_t, Time> place() const { return {thread, time}; }
  };

  SpillVector<Node> nodes_;
};

void read_cuda_calls(NsysSession& session) {
  struct Function {
    std::optional<StringId> name;
    Domain domain;
    bool is_launch;
  };
  enum : int { kStart, kEnd, kCorrelation, kThread, kName };
  NumberMap<Function> functions;
  const NewNodes nodes(session);
  Statement rows =
      session.scan("CUPTI_ACTIVITY_KIND_RUNTIME", "start end correlationId? globalTid? nameId");
  while (rows.next()) {
    const int64_t name_id = rows.integer(kName);
    Function& function = functions[name_id];
    if (!function.name) {
      const std::string_view name = without_version(session.strings.text(name_id));
      const bool is_launch = name.find("Launch") != name.npos || name.find("Async") != name.npos;
      function = {session.catalog.intern(name), gpu_api_of(name).value_or(Domain::kCudaRuntime),
                  is_launch};
    }
    Span span{session.time(rows.integer(kStart)), session.time(rows.integer(kEnd))};
    const int64_t thread = rows.integer(kThread);
    span.correlation = rows.integer(kCorrelation);
    span.thread = session.thread(thread);
    span.name = *function.name;
    span.domain = function.domain;
    if (function.is_launch) span.value = nodes.made_by(thread, span);
    session.importer.add(span);
  }
}

struct CallTable {
  std::string_view name;
  std::string_view columns;  // the start, end, thread, name and size
  Domain domain;
};

// The C library's functions are kept apart from the APIs, since helper threads that sleep in
// poll() for the whole run would top that list.
constexpr CallTable kCallTables[] = {
    {"CUBLAS_EVENTS", "start end globalTid? nameId size?", Domain::kOtherApi},
    {"CUDNN_EVENTS", "start end globalTid? nameId size?", Domain::kOtherApi},
    {"MPI_P2P_EVENTS", "start end globalTid? textId size?", Domain::kMpi},
    {"MPI_COLLECTIVES_EVENTS", "start end globalTid? textId size?", Domain::kMpi},
    {"MPI_START_WAIT_EVENTS", "start end globalTid? textId size?", Domain::kMpi},
    {"MPI_OTHER_EVENTS", "start end globalTid? textId size?", Domain::kMpi},
    {"OSRT_API", "start end globalTid? nameId size?", Domain::kFunction},
};

void read_calls(NsysSession& session, const CallTable& table) {
  enum : int { kStart, kEnd, kThread, kName, kBytes };
  Span previous{};
  for (Statement rows = session.scan(table.name, table.columns); rows.next();) {
    Span span{session.time(rows.integer(kStart))};
    span.end = rows.is_null(kEnd) ? span.start : session.time(rows.integer(kEnd));
    span.value = rows.integer(kBytes);
    span.thread = session.thread(rows.integer(kThread));
    span.name = session.strings.name(rows.integer(kName));
    span.domain = table.domain;
    // MPI_Waitall and its kin have a row for each of their requests.
    const auto key = [](const Span& row) { return std::tie(row.start, row.end, row.thread); };
    if (table.domain == Domain::kMpi && key(span) == key(previous)) continue;
    session.importer.add(previous = span);
  }
}

}  // namespace

void read_nsys_calls(NsysSession& session) {
  read_cuda_calls(session);
  for (const CallTable& table : kCallTables) read_calls(session, table);
}

}  // namespace waveprof::formats
