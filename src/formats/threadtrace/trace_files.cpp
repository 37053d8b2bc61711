#include "formats/threadtrace/trace_files.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/input_file.h"
#include "formats/threadtrace/listing.h"
#include "threadtrace/program.h"

namespace waveprof::formats {
namespace {

using threadtrace::Program;

constexpr uint64_t kLargestUnpackedCode = 2'000'000'000;

enum class Kind { kOther, kStream, kCodeObject, kCodeJson };

struct Stream {
  std::string path;
  std::string folder;
  std::string process;  // the start of the name, which its code objects share
  std::string agent;
  uint64_t dispatch = 1;
  std::optional<uint64_t> shader_engine;
};

struct CodeFile {
  std::string path;
  std::string folder;
  std::string process;
  uint64_t id = 0;
};

struct Found {
  std::vector<Stream> streams;
  std::vector<CodeFile> code_objects;
  std::vector<std::string> listings;
  std::set<std::string> seen;
};

std::string plain_name(const std::string& path) {
  return std::string(without_compression_suffix(file_name(path)));
}

Kind kind_by_name(const std::string& path) {
  const std::string name = to_lower(plain_name(path));
  if (name.ends_with(".att")) return Kind::kStream;
  if (name == "code.json") return Kind::kCodeJson;
  const bool is_code = name.ends_with(".out") || name.ends_with(".co") || name.ends_with(".hsaco");
  return is_code ? Kind::kCodeObject : Kind::kOther;
}

[[noreturn]] void refuse_packed(const std::string& path) {
  fail("{} is compressed in a way that is not read; unpack it, or use gzip, zstd or xz", path);
}

// Without one of its streams, a dispatch's figures would be wrong.
void check_not_packed(const std::string& path) {
  for (const std::string_view suffix : {".bz2", ".lz4", ".zip"}) {
    if (!path.ends_with(suffix)) continue;
    const std::string unpacked = path.substr(0, path.size() - suffix.size());
    if (kind_by_name(unpacked) == Kind::kStream && !exists(unpacked)) refuse_packed(path);
  }
}

Kind kind_by_content(const std::string& path) {
  const std::string head = read_input_head(path, 16);
  if (binary::is_elf(head)) return Kind::kCodeObject;
  if (trim(head).starts_with('{')) return Kind::kCodeJson;
  if (head.starts_with("\xfd\x37zXZ")) refuse_packed(path);
  try {
    threadtrace::read_header(head);
  } catch (const threadtrace::UnsupportedChip&) {
    return Kind::kStream;
  } catch (const Error&) {
    fail(
        "{} is not a thread trace (.att), a code object or a code.json; a CSV listing goes after "
        "--isa",
        path);
  }
  return Kind::kStream;
}

// Takes the last word of "a_b_c" off. The words before may hold anything, so names are read from
// the right.
std::string_view pop_word(std::string_view& stem) {
  const size_t at = stem.rfind('_');
  const std::string_view word = stem.substr(at + 1);
  stem = stem.substr(0, at == std::string_view::npos ? 0 : at);
  return word;
}

bool pop_suffix(std::string_view& stem, std::string_view suffix) {
  if (!stem.ends_with(suffix)) return false;
  stem.remove_suffix(suffix.size());
  return true;
}

Stream describe_stream(const std::string& path) {
  const std::string name = plain_name(path);
  std::string_view stem = std::string_view(name).substr(0, name.rfind('.'));
  Stream stream{path, absolute_path(parent_folder(path))};
  const std::string_view last = pop_word(stem);
  const std::string_view before_last = pop_word(stem);
  const auto dispatch = parse_unsigned(last);
  const auto engine = parse_unsigned(before_last);
  if (dispatch && engine && pop_suffix(stem, "_shader_engine")) {
    stream.dispatch = *dispatch;
    stream.shader_engine = engine;
    stream.agent = pop_word(stem);
    stream.process = stem;
  } else if (last.starts_with("se") && before_last.starts_with('v')) {  // rocprofv2's names
    stream.shader_engine = parse_unsigned(last.substr(2));
    stream.dispatch = parse_unsigned(before_last.substr(1)).value_or(1);
    stream.process = stem;
  }
  return stream;
}

CodeFile describe_code(const std::string& path) {
  const std::string name = plain_name(path);
  std::string_view stem = std::string_view(name).substr(0, name.rfind('.'));
  CodeFile file{path, absolute_path(parent_folder(path))};
  if (stem.find('_') != std::string_view::npos)
    file.id = parse_unsigned(pop_word(stem)).value_or(0);
  if (pop_suffix(stem, "_code_object_id")) {
    pop_word(stem);
    file.process = stem;
  }
  return file;
}

void add_file(Found& found, const std::string& path, Kind kind) {
  // A file and its compressed copy are one input. Links to it under other names are several.
  if (!found.seen.insert(join_path(absolute_path(parent_folder(path)), plain_name(path))).second) {
    return;
  }
  if (kind == Kind::kStream) found.streams.push_back(describe_stream(path));
  if (kind == Kind::kCodeObject) found.code_objects.push_back(describe_code(path));
  if (kind == Kind::kCodeJson) found.listings.push_back(path);
}

// A folder may also hold a.out and a job's log, so a code object there needs the right name or
// content.
bool is_gpu_code(const std::string& path) {
  if (kind_by_name(path) != Kind::kCodeObject) return false;
  if (file_name(path).find("_code_object_id_") != std::string::npos) return true;
  const std::string head = read_input_head(path, 20);
  return binary::is_elf(head) && head.ends_with(std::string_view("\xe0\0", 2));
}

void add_folder(Found& found, const std::string& folder) {
  const size_t code_objects = found.code_objects.size();
  for (const std::string& path : list_files_under(folder)) {
    if (file_name(path).starts_with("._")) continue;  // macOS's notes on a copied file
    check_not_packed(path);
    if (kind_by_name(path) == Kind::kStream) add_file(found, path, Kind::kStream);
    if (is_gpu_code(path)) add_file(found, path, Kind::kCodeObject);
  }
  const std::string listing = join_path(folder, "code.json");
  if (found.code_objects.size() == code_objects && exists(listing)) {
    add_file(found, listing, Kind::kCodeJson);
  }
}

Found gather(const ThreadTraceInputs& inputs) {
  Found found{.listings = inputs.listings};
  for (const std::string& path : inputs.paths) {
    if (!exists(path)) fail("{} does not exist", path);
    const Kind kind = kind_by_name(path);
    if (is_folder(path)) {
      add_folder(found, path);
    } else {
      add_file(found, path, kind != Kind::kOther ? kind : kind_by_content(path));
    }
  }
  if (found.code_objects.empty() && found.listings.empty()) {
    std::set<std::string> folders;
    for (const Stream& stream : found.streams) folders.insert(stream.folder);
    for (const std::string& folder : folders) {
      for (const std::string& path : list_folder(folder)) {
        if (!is_folder(path) && is_gpu_code(path)) add_file(found, path, Kind::kCodeObject);
      }
    }
  }
  return found;
}

// Every process numbers its code objects from 1, so the closest relatives of the stream are taken.
std::map<uint64_t, std::string> choose_code(const std::vector<CodeFile>& files,
                                            const Stream& stream) {
  std::map<uint64_t, std::pair<int, std::string>> best;
  const bool has_own = std::any_of(files.begin(), files.end(), [&](const CodeFile& file) {
    return !file.process.empty() && file.process == stream.process;
  });
  for (const CodeFile& file : files) {
    if (has_own && !file.process.empty() && file.process != stream.process) continue;
    const int closeness =
        1 + (file.folder == stream.folder ? 1 : 0) + (file.process == stream.process ? 2 : 0);
    auto& [known_closeness, known_path] = best[file.id];
    if (closeness == known_closeness) {
      fail(
          "{} and {} would both be code object {}; name each *_code_object_id_<id>.out, or pass "
          "one",
          known_path, file.path, file.id);
    }
    if (closeness > known_closeness) best[file.id] = {closeness, file.path};
  }
  std::map<uint64_t, std::string> chosen;
  for (const auto& [id, file] : best) chosen[id] = file.second;
  return chosen;
}

std::shared_ptr<Program> make_program(const Found& found, const ThreadTraceInputs& inputs,
                                      const Stream& stream) {
  auto program = std::make_shared<Program>();
  for (const std::string& path : found.listings) read_listing(path, *program);
  for (const auto& [id, path] : choose_code(found.code_objects, stream)) {
    program->add_code_object(id, [path = path] {
      if (without_compression_suffix(path) == path) return binary::ElfFile(path);
      return binary::ElfFile(read_input(path, kLargestUnpackedCode), path);
    });
  }
  for (const auto& [id, address] : inputs.load_addresses) program->set_load_range(id, address);
  return program;
}

// Streams whose names give no shader engine get the free numbers.
std::vector<StreamFile> number_streams(const std::vector<const Stream*>& streams) {
  std::map<uint64_t, std::string> by_engine;
  for (const Stream* stream : streams) {
    if (!stream->shader_engine) continue;
    const auto [known, is_new] = by_engine.try_emplace(*stream->shader_engine, stream->path);
    if (!is_new) fail("{} and {} are the same shader engine's stream", known->second, stream->path);
  }
  uint64_t next = 0;
  for (const Stream* stream : streams) {
    while (!stream->shader_engine && !by_engine.try_emplace(next, stream->path).second) ++next;
  }
  std::vector<StreamFile> files;
  files.reserve(by_engine.size());
  for (const auto& [engine, path] : by_engine) files.push_back({path, engine});
  return files;
}

std::string output_name(const Stream& stream, const std::string& base_name,
                        std::set<std::string>& taken) {
  const std::string plain =
      !base_name.empty() ? fmt::format("ui_output_{}{}", base_name, stream.dispatch)
                         : fmt::format("ui_output_agent_{}_dispatch_{}",
                                       stream.agent.empty() ? "0" : stream.agent, stream.dispatch);
  std::string name = plain;
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}_{}", plain, copy);
  return name;
}

}  // namespace

bool holds_thread_trace(const std::string& path) {
  const std::vector<std::string> files =
      is_folder(path) ? list_files_under(path) : std::vector{path};
  return std::any_of(files.begin(), files.end(),
                     [](const std::string& file) { return kind_by_name(file) == Kind::kStream; });
}

ThreadTraceFiles find_thread_traces(const ThreadTraceInputs& inputs) {
  const Found found = gather(inputs);
  ThreadTraceFiles files;
  if (found.streams.empty()) {
    if (found.code_objects.empty() && (found.listings.empty() || !inputs.listings.empty())) {
      fail("found no thread trace (.att) in {}", join(inputs.paths, ", "));
    }
    files.code_alone = make_program(found, inputs, {});
    return files;
  }
  using Process = std::pair<std::string, std::string>;
  std::map<std::tuple<Process, std::string, uint64_t>, std::vector<const Stream*>> groups;
  for (const Stream& stream : found.streams) {
    groups[{{stream.folder, stream.process}, stream.agent, stream.dispatch}].push_back(&stream);
  }
  std::map<Process, std::shared_ptr<Program>> programs;
  std::set<std::string> names;
  for (const auto& [key, streams] : groups) {
    const Stream& first = *streams[0];
    std::shared_ptr<Program>& program = programs[std::get<Process>(key)];
    if (!program) program = make_program(found, inputs, first);
    files.dispatches.push_back({output_name(first, inputs.base_name, names), first.dispatch,
                                number_streams(streams), program});
  }
  return files;
}

}  // namespace waveprof::formats
